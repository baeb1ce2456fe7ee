"""Real servers on loopback. Whatever uses them must not reach the user's own SSH agent or PostgreSQL server."""

import os

for variable in [name for name in os.environ if name.startswith("PG") or name == "SSH_AUTH_SOCK"]:
    del os.environ[variable]
