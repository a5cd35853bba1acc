"""What a session remembers between pages."""

from typing import Self

import msgspec

from cds_service.hooks.app_link import Target
from cds_service.smart.pages.banner import Banner
from cds_service.smart.pages.snapshot import Snapshot
from cds_service.smart.sessions import Session
from risk_scores.entries import Entry


class PageState(msgspec.Struct, kw_only=True):
    banner: Banner
    has_died: bool = False

    snapshot: Snapshot | None = None
    target: Target | None = None
    picked: tuple[str, ...] = ()
    """With no target, the kinds of an operation that is on no chart."""

    choices: tuple[Target, ...] = ()
    unread: tuple[str, ...] = ()
    """The parts of the chart in which a choice may lie unseen."""

    is_lost: bool = False
    """What was asked for is no longer on the chart."""

    refused: dict[str, str] = {}
    """The fields of the answers that were not accepted. Until mended, they hold back a figure on every page."""

    unsigned: tuple[Entry, ...] = ()
    """Entries with no known author. They end with the session."""

    @classmethod
    def of(cls, session: Session) -> Self | None:
        """None also for one that another release wrote, since the chart can be read again."""
        try:
            return msgspec.msgpack.decode(session.kept, type=cls) if session.kept else None
        except msgspec.ValidationError:
            return None

    def encoded(self) -> bytes:
        return msgspec.msgpack.encode(self)
