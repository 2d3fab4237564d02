"""Settings of importing."""

from pydantic import BaseModel, Field, SecretStr

from incident_memory.model.imports import Role


class ImportSettings(BaseModel):
    section_names: dict[Role, list[str]] = Field(
        {}, description='More names for the parts of a postmortem, such as `{"cause": ["Why it broke"]}`.'
    )
    pagerduty_api_key: SecretStr | None = Field(None, description="A key for PagerDuty's REST API.")
    pagerduty_url: str = Field(
        "https://api.pagerduty.com", description="PagerDuty's REST API; `https://api.eu.pagerduty.com` for EU accounts."
    )
