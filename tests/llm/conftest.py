"""Fixtures that open real gateways on the scripted endpoint."""

from tests.support.gateways import heard, open_gateway

__all__ = ["heard", "open_gateway"]
