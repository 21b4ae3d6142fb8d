"""Who acts, and what their role allows."""

from enum import IntEnum

from msgspec import Struct

from facetry.domain.errors import Forbidden


class Role(IntEnum):
    """Each role may do all that the ones before it may."""

    GUEST = 0
    """A person outside any collection: they may ask who they are, and little more."""
    READER = 1
    CONTRIBUTOR = 2
    EDITOR = 3
    ADMIN = 4


class Actor(Struct, frozen=True):
    """A person or a program, with their role in the collection at hand."""

    name: str
    role: Role
    token: int | None = None
    """The number of the stored token that they came with."""

    @property
    def runs_installation(self) -> bool:
        """True of the admin token and of commands, and never of a person's token."""
        return self.role is Role.ADMIN and self.token is None

    def require_installation(self) -> None:
        if not self.runs_installation:
            raise Forbidden("This needs the installation's admin token.")

    def require(self, role: Role) -> None:
        if self.role is Role.GUEST:
            raise Forbidden("This needs the installation's admin token.")
        if self.role < role:
            raise Forbidden(
                f"This needs the {role.name.lower()} role, and {self.name} has the "
                f"{self.role.name.lower()} role. Ask an admin."
            )


ADMIN = Actor("admin", Role.ADMIN)
QUEUE = Actor("queue", Role.EDITOR)
"""Whoever can write to Redis or to the broker."""
