"""Where `serve` listens for HTTP, and who may call."""

import ipaddress
import re
from dataclasses import dataclass

from thinkchain_tui.errors import UserError

PATH = "/mcp"
TOKEN_VARIABLE = "THINKCHAIN_SERVE_TOKEN"


@dataclass(frozen=True, slots=True)
class Listening:
    """An address to listen on, and the token that clients must send."""

    host: str
    port: int
    token: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[!-~]*", self.token):
            raise UserError("The token may hold only ASCII letters, digits and punctuation.")
        if not self.token and not self.is_loopback:
            raise UserError(f"Other machines could run your tools through {self.host}. Set {TOKEN_VARIABLE} first.")

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    def url(self, port: int) -> str:
        return f"http://{self.url_host}:{port}{PATH}"
