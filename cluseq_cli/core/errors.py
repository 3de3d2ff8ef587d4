"""The one expected error."""


class CluseqError(Exception):
    """Bad usage or input. The message names the place and the cause, and what to do next."""
