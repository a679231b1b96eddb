"""The routes under `/api`, by topic. Each module lists its own in `ENDPOINTS`."""
