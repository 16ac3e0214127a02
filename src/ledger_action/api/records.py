"""The calls that write records."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ledger_action.api import arguments
from ledger_action.api.base import Base
from ledger_action.api.commenting import commented
from ledger_action.errors import UsageError
from ledger_action.ledger import appending, batch, evidence, widening
from ledger_action.ledger.options import DraftFields, draft_document
from ledger_action.ledger.sources import Source, gather
from ledger_action.records.documents import Document

if TYPE_CHECKING:
    from typing_extensions import Unpack


class RecordCalls(Base):
    @staticmethod
    def validate(*files: Source, records: str | None = None) -> batch.Validation:
        """Judge each document by itself as a complete record. It needs no ledger, and refuses nothing."""
        return batch.validate(gather(files, records))

    def append(
        self,
        *files: Source,
        records: str | None = None,
        attach: evidence.Attach = (),
        key_prefix: str | None = None,
        allowed_states: str | Sequence[str] | None = None,
        comment: int | None = None,
        **fields: "Unpack[DraftFields]",
    ) -> appending.Appended:
        """Add complete records or drafts: mappings, files, or the text of some in `records`.

        `fields` make a draft by themselves, or are laid over each draft that is given. With `key_prefix`
        or `allowed_states`, the documents are untrusted, and only harmless drafts are taken.
        """
        attachments = evidence.read_attachments(attach)
        over = draft_document(fields, DraftFields) | evidence.draft_fields(attachments)
        if not (files or over) and records is None:
            raise UsageError("missing_option", "There is nothing to append. Give files, records or a key.")
        documents = gather(files, records) if files or records is not None else [Document({})]
        items = batch.read_batch(documents, over, arguments.limits(key_prefix, allowed_states))
        keep_evidence = (lambda: evidence.store(self._session, attachments)) if attachments else None
        return commented(
            self._session, comment, lambda session: appending.append(session, items, keep_evidence)
        )

    def widen(self, *, yes: bool = False) -> widening.Widened:
        """Put new runs in fanned-out directories from now on."""
        arguments.refuse_text_for_flags(yes=yes)
        if not yes:
            message = "widen is for good, and IDKMesh's library will refuse the branch. To go on, pass yes."
            raise UsageError("missing_option", message)
        return widening.widen(self._session)
