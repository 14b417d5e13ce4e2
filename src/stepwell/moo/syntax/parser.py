"""Recursive descent for statements, and precedence climbing for expressions."""

from collections.abc import Container

from stepwell.moo.syntax import MAX_NESTING, MAX_SOURCE, BadSyntax, room_to_recurse, tree
from stepwell.moo.syntax.lexer import CLOSERS, Token, tokens
from stepwell.moo.syntax.tree import ASSIGNMENT, CHOICE, POWER, PRECEDENCE, UNARY, Block, Expression, Items, Line
from stepwell.moo.values import SYSTEM, wrap


def parse(source: str, builtins: Container[str] | None = None, first_line: int = 1) -> tree.Program:
    """Raises BadSyntax. New code is given the `builtins` that it may call, and is held to the limit on length."""
    if builtins is not None and len(source) > MAX_SOURCE:
        raise BadSyntax(source.count("\n", 0, MAX_SOURCE) + 1, f"Program is longer than {MAX_SOURCE} characters")
    parser = Parser(tokens(source), first_line)
    with room_to_recurse():
        body = parser.block()
    parser.expect("end")
    for name, line in parser.builtins.items():
        if builtins is not None and name not in builtins:
            raise BadSyntax(line, f"Unknown built-in function: {name}")
    return tree.Program(body, parser.variables, parser.builtins)


class ExpressionParser:
    def __init__(self, source: list[Token]) -> None:
        self.variables: dict[str, str] = {}
        self.builtins: dict[str, int] = {}
        self._rest = source[::-1]
        self.next = self._rest.pop()
        self._depth = 0
        self._brackets = 0

    def take(self) -> Token:
        token = self.next
        if self._rest:
            self.next = self._rest.pop()
        return token

    def accept(self, kind: str) -> bool:
        return self.next.kind == kind and self.take() is not None

    def expect(self, kind: str) -> Token:
        if self.next.kind != kind:
            raise self.error()
        return self.take()

    def error(self, problem: str = "syntax error") -> BadSyntax:
        return BadSyntax(self.next.line, problem)

    def deepen(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.error(f"Nested more than {MAX_NESTING} deep")

    def variable(self, spelling: str) -> str:
        self.variables.setdefault(spelling.lower(), spelling)
        return spelling.lower()

    def expression(self, floor: int = ASSIGNMENT) -> Expression:
        """Takes in the operators that bind at least this tightly."""
        depth = self._depth
        self.deepen()
        left = self._operand()
        while (level := PRECEDENCE.get(self.next.kind, 0)) >= floor:
            self.deepen()
            left = tree.Binary(self.take().kind, left, self.expression(level if level == POWER else level + 1))
        if floor <= CHOICE and self.accept("?"):
            yes = self.expression()
            self.expect("|")
            left = tree.Choice(left, yes, self.expression(CHOICE + 1))
        if floor == ASSIGNMENT and self.accept("="):
            left = self._assignment(left)
        self._depth = depth
        return left

    def parenthesized(self) -> Expression:
        self.expect("(")
        inner = self.expression()
        self.expect(")")
        return inner

    def codes(self) -> Items | None:
        return None if self.accept("any") else self._items()

    def _operand(self) -> Expression:
        if self.next.kind not in ("-", "!", "~"):
            return self._suffixed(self._primary())
        operator, operand = self.take().kind, self.expression(UNARY)
        if operator == "-" and type(operand) is tree.Literal and type(operand.value) in (int, float):
            return tree.Literal(wrap(-operand.value) if type(operand.value) is int else 0.0 - operand.value)
        return tree.Unary(operator, operand)

    def _primary(self) -> Expression:
        if self.next.kind == "(":
            return self.parenthesized()
        token = self.take()
        match token.kind:
            case "literal":
                return tree.Literal(token.value)
            case "name" if self.next.kind == "(":
                self.builtins.setdefault(token.value.lower(), token.line)
                return tree.BuiltinCall(token.value.lower(), self._arguments())
            case "name":
                return tree.Variable(self.variable(token.value))
            case "$" if self.next.kind == "name":
                system, name = tree.Literal(SYSTEM), tree.Literal(self.take().value)
                called = self.next.kind == "("
                return tree.VerbCall(system, name, self._arguments()) if called else tree.Property(system, name)
            case "$" | "^":
                if not self._brackets:
                    raise self.error(f"Illegal context for `{token.kind}' expression.")
                return tree.Edge(token.kind == "$")
            case "{":
                return self._braces()
            case "[":
                return self._map()
            case "`":
                return self._catch()
        raise BadSyntax(token.line)

    def _suffixed(self, subject: Expression) -> Expression:
        while self.next.kind in (".", ":", "["):
            self.deepen()
            mark = self.take().kind
            if mark == "[":
                subject = self._indexed(subject)
                continue
            if mark == "." and self.accept(":"):  # a waif's property, as its class has it
                subject = tree.Property(subject, tree.Literal(":" + self.expect("name").value))
                continue
            name = self.parenthesized() if self.next.kind == "(" else tree.Literal(self.expect("name").value)
            subject = tree.Property(subject, name) if mark == "." else tree.VerbCall(subject, name, self._arguments())
        return subject

    def _indexed(self, subject: Expression) -> Expression:
        self._brackets += 1
        first = self.expression()
        node = tree.Range(subject, first, self.expression()) if self.accept("..") else tree.Index(subject, first)
        self._brackets -= 1
        self.expect("]")
        return node

    def _item(self) -> Expression | tree.Splice:
        return tree.Splice(self.expression()) if self.accept("@") else self.expression()

    def _items(self) -> Items:
        items = [self._item()]
        while self.accept(","):
            items.append(self._item())
        return tuple(items)

    def _arguments(self) -> Items:
        self.expect("(")
        items = () if self.next.kind == ")" else self._items()
        self.expect(")")
        return items

    def _braces(self) -> Expression:
        """A list, unless a `?` in it shows it to be the left side of a scattering assignment."""
        items: list[Expression | tree.Splice | tree.Target] = []
        while not self.accept("}"):
            if items:
                self.expect(",")
            if self.accept("?"):
                name = self.variable(self.expect("name").value)
                items.append(tree.Target("?", name, self.expression() if self.accept("=") else None))
            else:
                items.append(self._item())
        plain = tuple(item for item in items if not isinstance(item, tree.Target))
        if len(plain) == len(items):
            return tree.ListDisplay(plain)
        self.expect("=")
        return self._scatter(items)

    def _map(self) -> Expression:
        pairs: list[tuple[Expression, Expression]] = []
        while not self.accept("]"):
            if pairs:
                self.expect(",")
            key = self.expression()
            self.expect("->")
            pairs.append((key, self.expression()))
        return tree.MapDisplay(tuple(pairs))

    def _catch(self) -> Expression:
        attempt = self.expression()
        self.expect("!")
        codes = self.codes()
        fallback = self.expression() if self.accept("=>") else None
        self.expect("'")
        return tree.Catch(attempt, codes, fallback)

    def _assignment(self, target: Expression) -> Expression:
        if isinstance(target, tree.ListDisplay):
            return self._scatter(list(target.items))
        base = target.subject if isinstance(target, tree.Range) else target
        while isinstance(base, tree.Index):
            base = base.subject
        if not isinstance(base, tree.Variable | tree.Property):
            raise self.error("Illegal expression on left side of assignment.")
        return tree.Assign(target, self.expression())

    def _scatter(self, items: list[Expression | tree.Splice | tree.Target]) -> Expression:
        targets = []
        for item in items:
            match item:
                case tree.Target():
                    targets.append(item)
                case tree.Variable(name):
                    targets.append(tree.Target("!", name))
                case tree.Splice(tree.Variable(name)):
                    targets.append(tree.Target("@", name))
                case _:
                    raise self.error("Scattering assignment targets must be simple variables.")
        if not targets:
            raise self.error("Empty list in scattering assignment.")
        if sum(target.mark == "@" for target in targets) > 1:
            raise self.error("More than one `@' target in scattering assignment.")
        return tree.Scatter(tuple(targets), self.expression())


class Parser(ExpressionParser):
    def __init__(self, source: list[Token], first_line: int) -> None:
        super().__init__(source)
        self._printed = first_line - 1
        self._loops: list[tuple[str | None, ...]] = []  # the names of those that a `break` here could leave

    def block(self) -> Block:
        depth = self._depth
        self.deepen()
        statements = []
        while self.next.kind not in CLOSERS and self.next.kind != "end":
            if not self.accept(";"):
                statements.append(self._statement())
                self._depth = depth + 1
        self._depth = depth
        return tuple(statements)

    def _line(self) -> Line:
        self._printed += 1
        return Line(self.next.line, self._printed)

    def _keyword(self, keyword: str) -> Line:
        """One that has a line to itself when the program is printed."""
        line = self._line()
        self.expect(keyword)
        return line

    def _optional_name(self) -> str | None:
        return self.variable(self.take().value) if self.next.kind == "name" else None

    def _statement(self) -> tree.Statement:
        statement: tree.Statement
        keyword = self.next.kind
        match keyword:
            case "if":
                return self._if()
            case "for":
                return self._for()
            case "while":
                line, name = self._keyword("while"), self._optional_name()
                return tree.While(line, name, self.parenthesized(), self._loop_body("endwhile", name))
            case "fork":
                return self._fork()
            case "try":
                return self._try()
            case "break" | "continue":
                statement = self._jump()
            case "return":
                statement = tree.Return(self._keyword("return"), None if self.next.kind == ";" else self.expression())
            case _:
                statement = tree.Evaluate(self._line(), self.expression())
        self.expect(";")
        return statement

    def _if(self) -> tree.If:
        arms = [tree.Arm(self._keyword("if"), self.parenthesized(), self.block())]
        while self.next.kind == "elseif":
            self.deepen()
            arms.append(tree.Arm(self._keyword("elseif"), self.parenthesized(), self.block()))
        otherwise: Block = ()
        if self.next.kind == "else":
            self._keyword("else")
            otherwise = self.block()
            self._printed -= not otherwise  # an empty one is not printed
        self._keyword("endif")
        return tree.If(arms[0].line, tuple(arms), otherwise)

    def _for(self) -> tree.Statement:
        line, name = self._keyword("for"), self.variable(self.expect("name").value)
        key = self.variable(self.expect("name").value) if self.accept(",") else None
        self.expect("in")
        if key is not None or not self.accept("["):
            return tree.ForEach(line, name, key, self.parenthesized(), self._loop_body("endfor", name, key))
        first = self.expression()
        self.expect("..")
        last = self.expression()
        self.expect("]")
        return tree.ForRange(line, name, first, last, self._loop_body("endfor", name))

    def _loop_body(self, closer: str, *names: str | None) -> Block:
        self._loops.append(names)
        body = self.block()
        self._loops.pop()
        self._keyword(closer)
        return body

    def _fork(self) -> tree.Fork:
        line, name, delay = self._keyword("fork"), self._optional_name(), self.parenthesized()
        loops, self._loops = self._loops, []
        body = self.block()
        self._loops = loops
        self._keyword("endfork")
        return tree.Fork(line, name, delay, body)

    def _try(self) -> tree.Statement:
        line, body = self._keyword("try"), self.block()
        statement: tree.Statement
        if self.next.kind == "finally":
            self._keyword("finally")
            statement = tree.TryFinally(line, body, self.block())
        else:
            handlers = [self._handler()]
            while self.next.kind == "except":
                if handlers[-1].codes is None:
                    raise self.error("Unreachable EXCEPT clause")
                self.deepen()
                handlers.append(self._handler())
            statement = tree.TryExcept(line, body, tuple(handlers))
        self._keyword("endtry")
        return statement

    def _handler(self) -> tree.Handler:
        line, name = self._keyword("except"), self._optional_name()
        self.expect("(")
        codes = self.codes()
        self.expect(")")
        return tree.Handler(line, name, codes, self.block())

    def _jump(self) -> tree.Jump:
        line, keyword, name = self._line(), self.take().kind, self._optional_name()
        if name is not None and not any(name in names for names in self._loops):
            raise self.error(f"Invalid loop name in `{keyword}' statement: {self.variables[name]}")
        if not self._loops:
            raise self.error(f"No enclosing loop for `{keyword}' statement")
        return tree.Jump(line, keyword, name)
