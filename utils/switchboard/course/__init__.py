"""The course round the package: the command line, the labs' checks and the learner's progress."""

from switchboard.course.labs import lab
from switchboard.course.progress_file import progress

__all__ = ["lab", "progress"]
