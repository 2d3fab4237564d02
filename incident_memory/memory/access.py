"""`memory.access`: tokens, sign-ins, and who a request comes from."""

from sqlmodel import Session

from incident_memory.access import tokens
from incident_memory.access.single_sign_on import vouched_for
from incident_memory.errors import UnauthorizedError
from incident_memory.memory.subject import Subject
from incident_memory.model.access import Caller, IssuedToken, NewToken, Token
from incident_memory.model.base import utc_now

_BAD_TOKEN = "that token is unknown or revoked; `incident-memory token create NAME` makes one"


class Access(Subject):
    def create_token(self, name: str, role: str, *, is_agent: bool = False) -> IssuedToken:
        new = NewToken.checked(name=name, role=role, is_agent=is_agent)
        with self._database.write() as session:
            return tokens.issue_token(session, new, now=utc_now())

    def revoke_token(self, name: str) -> Token:
        with self._database.write() as session:
            return tokens.revoke_token(session, name, now=utc_now())

    def tokens(self) -> list[Token]:
        with self._database.read() as session:
            return tokens.all_tokens(session)

    def is_guarded(self) -> bool:
        """True from the first token on, with a single sign-on proxy, and after importing a guarded store's export."""
        return self._database.until_a_write(self._database.revision(), self._is_guarded)

    def _is_guarded(self, session: Session) -> bool:
        return tokens.is_guarded(session, self._settings)

    def by_token(self, token: str) -> Caller:
        with self._database.read() as session:
            if caller := tokens.holder_of_token(session, token):
                return caller
        raise UnauthorizedError(_BAD_TOKEN)

    def by_sign_in(self, secret: str) -> Caller | None:
        with self._database.read() as session:
            return tokens.holder_of_sign_in(session, secret, now=utc_now())

    def by_proxy(self, name: str, peer: str) -> Caller | None:
        return vouched_for(name, peer, self._settings)

    def sign_in(self, token: str) -> str:
        """Returns the secret for the cookie."""
        self.by_token(token)
        with self._database.write() as session:
            return tokens.sign_in(session, token, now=utc_now())

    def sign_out(self, secret: str) -> None:
        with self._database.write() as session:
            tokens.sign_out(session, secret)
