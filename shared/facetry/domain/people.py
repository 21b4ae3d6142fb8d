"""Who acts, and what their role allows."""

from enum import IntEnum

from msgspec import Struct

from facetry.domain.errors import Forbidden


class Role(IntEnum):
    """Each role may do all that the ones before it may."""

    READER = 1
    CONTRIBUTOR = 2
    EDITOR = 3
    ADMIN = 4


class Actor(Struct, frozen=True):
    """A person or a program, with their role in the collection at hand."""

    name: str
    role: Role

    def require(self, role: Role) -> None:
        if self.role < role:
            raise Forbidden(
                f"This needs the {role.name.lower()} role, and {self.name} has the "
                f"{self.role.name.lower()} role. Ask an admin."
            )


ADMIN = Actor("admin", Role.ADMIN)
QUEUE = Actor("queue", Role.EDITOR)
"""Whoever can write to Redis or to the broker."""
