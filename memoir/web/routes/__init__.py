"""The routes under `/api`. Each module lists its own in `ENDPOINTS`."""

from memoir.web.routes import book, learning, sessions, settings

ENDPOINTS = [*book.ENDPOINTS, *learning.ENDPOINTS, *sessions.ENDPOINTS, *settings.ENDPOINTS]
