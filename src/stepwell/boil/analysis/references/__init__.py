"""Name resolution: for each use of a name, the lines that define it. There is one resolver for each language."""

from types import MappingProxyType

from stepwell.boil.analysis.references.c import CResolver
from stepwell.boil.analysis.references.javascript import JavaScriptResolver
from stepwell.boil.analysis.references.python import PythonResolver
from stepwell.boil.analysis.references.resolver import Resolver
from stepwell.boil.analysis.references.rust import RustResolver

RESOLVERS: MappingProxyType[str, type[Resolver]] = MappingProxyType(
    {"Python": PythonResolver, "C": CResolver, "JavaScript": JavaScriptResolver, "Rust": RustResolver}
)
