"""Settings of the live incident."""

from pydantic import BaseModel


class LiveSettings(BaseModel):
    pass
