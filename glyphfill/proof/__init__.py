"""The proof: one offline HTML page on which a designer reviews the completed font."""

from glyphfill.proof.destination import ProofDestination
from glyphfill.proof.page import write_proof
from glyphfill.proof.review import Review

__all__ = ["ProofDestination", "Review", "write_proof"]
