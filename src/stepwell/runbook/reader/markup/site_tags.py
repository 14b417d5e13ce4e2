"""What a site generator would act on and never show: comments, and the tags of ERB, Hugo, Liquid, MDX and MyST."""

import re

from stepwell.runbook.reader.markup.sentences import CODE

# Each may hide whole blocks. ERB's is a comment, or code that prints nothing.
COMMENTS = {
    "<!--": "-->",
    "{/*": "*/}",
    "{{/*": "*/}}",
    "{% comment %}": "{% endcomment %}",
    "{%- comment -%}": "{%- endcomment -%}",
    "{{< comment >}}": "{{< /comment >}}",
    "{{% comment %}}": "{{% /comment %}}",
    "{# ": "#}",
    "<%#": "%>",
    "<% ": "%>",
    "<%-": "%>",
}
OPENS_COMMENT = "|".join(map(re.escape, COMMENTS))
SIGNS = re.compile(r"[<{]|^\(|^import |:(?:octicons|material|fontawesome|simple)-", re.MULTILINE)
TAG = (
    r"\{\{[<%]\s*(?:rel)?ref\s+\"?(?P<address>[^\s\"{}]{1,500}?)\"?\s*[>%]\}\}"
    r"|\{%\s*link\s+(?P<linked>[^\s{}]{1,500})\s*%\}"
    r"|\{\{[<%]\s*(?:figure|img|image)\b[^{}]{0,500}?src=\"(?P<picture>[^\"]{1,500})\"[^{}]{0,500}\}\}"
    r"|(?P<title><%=\s*current_page\.data\.title\s*%>|\{\{\s*page\.title\s*\}\})"
    r"|(?P<include><%=.{1,2000}?%>|\{%-?\s*include[^{}]{0,500}%\}|\{\{[<%]\s*"
    r"(?:include|readfile|code_?sample)[^{}]{0,500}\}\})"
    r"|\{\{[<%].{0,1000}?[>%]\}\}|\{%.{0,1000}?%\}|\{[a-z:-]{2,20}\}(?=`)|\{:[^{}]{0,200}\}"
    r"|(?<![^\s)\]*])\{ ?[.#][a-z][\w-]*(?: [^{}\n]{0,100})?\}|(?<=\))\{ ?\w+=[^{}\n]{0,200}\}"
    r"|:(?:octicons|material|fontawesome|simple)-[\w-]{1,60}:|^\([\w:./-]{1,200}\)=$"
    r"|^import [^\n]{1,200} from ['\"][^\n]{1,200}$"
)


def without_comments(source: str) -> tuple[str, list[str], str]:
    """The text, with its lines where they were; the comments; and what ends the one that is left open, if any."""
    if "<" not in source and "{" not in source:
        return source, [], ""
    pattern = re.compile(rf"{CODE}|(?P<opener>{OPENS_COMMENT})", re.DOTALL)
    kept: list[str] = []
    comments: list[str] = []
    position = 0
    while found := pattern.search(source, position):
        if not (closer := COMMENTS.get(found["opener"] or "")):
            kept.append(source[position : found.end()])
            position = found.end()
            continue
        kept.append(source[position : found.start()])
        if (end := source.find(closer, found.end())) < 0:
            return "".join(kept), comments, closer
        comments.append(source[found.end() : end].strip())
        kept.append("\n" * source.count("\n", found.start(), end))
        position = end + len(closer)
    return "".join(kept) + source[position:], comments, ""


def without_tags(source: str, title: str, for_reading: bool = False) -> str:
    """A reader is told where the site would have put more text, since that may hold commands."""

    def replaced(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        new = found["address"] or found["linked"] or (title if found["title"] else "")
        if found["picture"]:
            new = f"![]({found['picture']})"
        elif found["include"] and for_reading and not source.endswith("](", 0, found.start()):
            new = f"*(The site adds text here: `{' '.join(found[0].strip('{}<>%=-').replace('`', '').split())}`)*"
        return new + "\n" * found[0].count("\n")

    return re.sub(f"{CODE}|{TAG}", replaced, source, flags=re.DOTALL | re.MULTILINE) if SIGNS.search(source) else source
