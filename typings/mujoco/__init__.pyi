# MuJoCo's bindings are compiled and ship without stubs.
from typing import Any

def __getattr__(name: str) -> Any: ...
