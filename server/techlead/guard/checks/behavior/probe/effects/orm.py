"""Django's and SQLAlchemy's models, on a SQLite database in memory."""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
import uuid
from typing import Any

from .log import EFFECTS

_IN_MEMORY = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
_own: dict[str, Any] = {}


def set_up_django() -> None:
    """Start Django with a database of the probe's own in the place of each of the project's."""
    settings = importlib.import_module("django.conf").settings
    settings.DATABASES = {alias: dict(_IN_MEMORY) for alias in settings.DATABASES}
    settings.EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
    importlib.import_module("django").setup()
    connection = importlib.import_module("django.db").connection
    with connection.schema_editor() as editor:
        for model in _django_models():
            if not (model._meta.proxy or model._meta.auto_created):
                # A field may be one that only another database has.
                with contextlib.suppress(Exception):
                    editor.create_model(model)
    _own["django"] = connection.connection


def set_up_sqlalchemy() -> None:
    """Make the tables of the models that have been imported, if there are any."""
    if tables := _mapped_tables():
        sqlalchemy = sys.modules["sqlalchemy"]
        engine = sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.pool.StaticPool)
        for table in tables:
            with contextlib.suppress(Exception):
                table.create(engine)
        sqlalchemy.orm.configure_mappers()
        with engine.connect() as connection:
            _own.update(engine=engine, sqlalchemy=connection.connection.dbapi_connection)


def own_connections() -> list[Any]:
    """The connections to the probe's own databases, with what the last input left rolled back."""
    if "session" in _own:
        _own.pop("session").close()
    return [_own[name] for name in ("django", "sqlalchemy") if name in _own]


def open_session(kind: Any = None) -> Any:
    """The input's SQLAlchemy session."""
    if "session" not in _own:
        _own["session"] = (kind or sys.modules["sqlalchemy.orm"].Session)(_own["engine"])
    return _own["session"]


def stored_object(model: Any, index: int) -> Any:
    """One of the made-up rows of `model`."""
    if hasattr(model, "_meta"):
        return model._base_manager.order_by("pk")[index]
    return open_session().query(model).all()[index]


def is_stored(model: Any) -> bool:
    """Whether the probe has a table for the class `model`."""
    if hasattr(model, "__table__"):
        return "engine" in _own
    return "django" in _own and model in _django_models()


def has_sessions() -> bool:
    return "engine" in _own


def flush_sessions() -> None:
    for session in _sessions():
        with contextlib.suppress(Exception):
            session.flush()


def forget_loaded_rows() -> None:
    for session in _sessions():
        if not (session.new or session.dirty or session.deleted):
            session.expire_all()


def take_sent_mail() -> list[Any]:
    """The messages that Django has been given since last time."""
    outbox = getattr(sys.modules.get("django.core.mail"), "outbox", [])
    sent = outbox[EFFECTS.memory.get("mail", 0) :]
    EFFECTS.memory["mail"] = len(outbox)
    fields = ("subject", "body", "from_email", "to", "cc", "bcc")
    return [{field: getattr(message, field) for field in fields} for message in sent]


@functools.lru_cache(maxsize=None)
def allowed_values(table: str, column: str) -> list[Any] | None:
    """What a model lets a column hold. Empty if its type says it all, and None with no model."""
    identifiers = [uuid.UUID(int=number).hex for number in range(1, 9)]
    for model in _django_models():
        for field in model._meta.local_concrete_fields if model._meta.db_table == table else ():
            if field.column == column:
                special = {"JSONField": ["{}"], "UUIDField": identifiers}
                choices = [getattr(value, "value", value) for value, _ in field.flatchoices]
                return special.get(field.get_internal_type(), choices)
    for mapped in _mapped_tables():
        if mapped.name == table and column in mapped.columns:
            kind = mapped.columns[column].type
            is_identifier = type(kind).__name__.lower() == "uuid"
            return identifiers if is_identifier else list(getattr(kind, "enums", ()))
    return None


def _django_models() -> list[Any]:
    registry = getattr(sys.modules.get("django.apps"), "apps", None)
    return (
        list(registry.get_models(include_auto_created=True)) if registry and registry.ready else []
    )


def _mapped_tables() -> list[Any]:
    mappers = sys.modules.get("sqlalchemy.orm.mapper")
    registries = mappers._all_registries() if hasattr(mappers, "_all_registries") else ()  # type: ignore[union-attr]
    tables = (table for registry in registries for table in registry.metadata.tables.values())
    return sorted(set(tables), key=lambda table: table.name)


def _sessions() -> list[Any]:
    return list(getattr(sys.modules.get("sqlalchemy.orm.session"), "_sessions", {}).values())
