"""gRPC definitions common to the client and the server."""
