"""Settings of the server and of importing."""

from pydantic import BaseModel, Field, IPvAnyNetwork, SecretStr

from incident_memory.model.access import Role
from incident_memory.model.imports import SectionRole


class ServingSettings(BaseModel):
    sso_header: str = Field(
        "X-Forwarded-User", description="The header in which a single sign-on proxy names the user."
    )
    sso_proxies: list[IPvAnyNetwork] = Field(
        [], description='The addresses that `sso_header` is accepted from, such as `["10.0.4.0/24"]`.'
    )
    sso_role: Role = Field(Role.WRITE, description="The role of users named by the proxy.")
    sso_admins: list[str] = Field([], description="Users named by the proxy who have the admin role.")


class ImportSettings(BaseModel):
    section_names: dict[SectionRole, list[str]] = Field(
        {}, description='More names for the parts of a postmortem, such as `{"cause": ["Why it broke"]}`.'
    )
    pagerduty_api_key: SecretStr | None = Field(None, description="A key for PagerDuty's REST API.")
    pagerduty_url: str = Field(
        "https://api.pagerduty.com", description="PagerDuty's REST API; `https://api.eu.pagerduty.com` for EU accounts."
    )
