"""Settings of importing."""

from pydantic import BaseModel


class ImportSettings(BaseModel):
    pass
