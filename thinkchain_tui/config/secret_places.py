"""The names of the files and folders in which people keep secrets."""

import fnmatch

SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "id_rsa", "id_ecdsa", "id_ed25519", "credentials", "credentials.*"),
    *("secrets.*", "mcp_config.json"),
)
SAMPLES = (".example", ".sample", ".template", ".py", ".md")
SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".docker"}


def is_secret_file(name: str) -> bool:
    name = name.lower()
    return any(fnmatch.fnmatch(name, pattern) for pattern in SECRET_FILES) and not name.endswith(SAMPLES)
