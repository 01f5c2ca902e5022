"""A run's context, for calling one check or tool directly."""

from techlead.context import RunContext, Services
from techlead.core.user_settings import UserSettings
from techlead.workspace.snapshot import Snapshot
from tests.support.gateways import ListeningHost


def run_context(project, gateway=None, *, services=None, buffers=None):
    """A run's context for `project`. Without a `gateway`, no model can be asked."""
    services = services or Services(UserSettings())
    return RunContext(services, project, Snapshot(buffers or {}), gateway, ListeningHost())
