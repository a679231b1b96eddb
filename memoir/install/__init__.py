"""The former home of `inspect_hosts`."""

from memoir.installer import inspect_hosts

__all__ = ["inspect_hosts"]
