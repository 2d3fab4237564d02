"""Settings of the server."""

from pydantic import BaseModel, Field, IPvAnyNetwork

from incident_memory.model.access import Role


class ServingSettings(BaseModel):
    sso_header: str = Field(
        "X-Forwarded-User", description="The header in which a single sign-on proxy names the user."
    )
    sso_proxies: list[IPvAnyNetwork] = Field(
        [], description='The addresses that `sso_header` is accepted from, such as `["10.0.4.0/24"]`.'
    )
    sso_role: Role = Field(Role.WRITE, description="The role of users named by the proxy.")
    sso_admins: list[str] = Field([], description="Users named by the proxy who have the admin role.")
