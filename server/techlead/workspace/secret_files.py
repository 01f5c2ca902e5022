"""Files that exist to hold secrets. No model is shown one, and no sandbox is given one."""

import os
import re
from pathlib import Path

_SECRET_NAME = re.compile(
    r"""\.env.* | .*\.env | \.flaskenv | [._]netrc | \.pypirc | \.npmrc | \.pgpass | \.htpasswd
    | \.git-credentials | \.my\.cnf | \.s3cfg | \.boto | \.dockercfg | \.vault-token | kubeconfig
    | id_(rsa|dsa|ecdsa|ed25519)(?!.*\.(pub|pyi?)$).*
    | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|tfvars|tfstate(\.backup)?)
    | (.*[._-])?(secrets?|credentials?)([._-].*)?\.(json|ya?ml|toml|ini|cfg|conf|csv|xml)
    | \.?(secrets?|credentials?)(\.txt)? | service[_-]?account.*\.json""",
    re.VERBOSE,
)
SECRET_FOLDERS = {".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker"}


def is_secret_file(path: Path) -> bool:
    """Whether the file exists to hold secrets, by its name or that of the file it links to."""
    return any(
        has_secret_name(candidate.name)
        or (
            candidate.suffix not in (".py", ".pyi")
            and not SECRET_FOLDERS.isdisjoint(candidate.parts)
        )
        for candidate in (path, Path(os.path.realpath(path)))
    )


def has_secret_name(name: str) -> bool:
    return _SECRET_NAME.fullmatch(name.lower()) is not None
