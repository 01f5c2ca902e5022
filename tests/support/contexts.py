"""A run's context, for calling one check or tool directly."""

from techlead.context import RunContext, Services
from techlead.core.user_settings import UserSettings
from techlead.workspace.snapshot import Snapshot
from tests.support.gateways import ListeningHost


def run_context(project, gateway=None, *, services=None, buffers=None):
    """A run's context for `project`. Without a `gateway`, it gets the default one."""
    services = services or Services(UserSettings())
    host = ListeningHost()
    gateway = gateway or services.models.open(host)
    return RunContext(services, project, Snapshot(buffers or {}), gateway, host)
