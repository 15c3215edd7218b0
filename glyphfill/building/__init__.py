"""Building a font and its proof from a style."""

from glyphfill.building.job import Job, Progress, Report, plan_job

__all__ = ["Job", "Progress", "Report", "plan_job"]
