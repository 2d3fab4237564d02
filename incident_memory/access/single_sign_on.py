"""The identity that a single sign-on proxy vouches for."""

from ipaddress import IPv6Address, ip_address

from incident_memory.model.access import Caller, Role
from incident_memory.model.base import storable
from incident_memory.settings.installation import ServingSettings


def vouched_for(name: str, peer: str, settings: ServingSettings) -> Caller | None:
    """Anyone can send the header, so it counts only on a connection from a configured address."""
    name = storable(name).strip()[:200]
    try:
        address = ip_address(peer)
    except ValueError:
        return None
    address = (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
    if not (name and any(address in network for network in settings.sso_proxies)):
        return None
    is_admin = name.casefold() in map(str.casefold, settings.sso_admins)
    return Caller(name=name, role=Role.ADMIN if is_admin else settings.sso_role)
