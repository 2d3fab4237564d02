"""Settings of postmortem drafting."""

from pydantic import BaseModel


class PostmortemSettings(BaseModel):
    pass
