"""Whether code inside a sentence is a command for the reader, and whether they are told to run it.

`before` and `after` are the sentence on either side of it, and `clause` the last part of `before`.
"""

from stepwell.runbook.reader.cues.weighing import NEVER, Cue, Table

SAYS_RUN = (
    r"\b(?:(?:re-?)?run|execute|issue|invoke|(?:by|try|after) (?:\w+ly |just )?(?:running|executing|issuing)|issuing)"
    r"(?: (?:the|this|a))?(?: following)?(?: command| script)?[:,]?(?: -)? $"
)
SAYS_HOW = r"(?:\b(?:with|via|using|use|try|type|enter|command|do)|:) $"
# With nothing after them, these are the name of a command and not a use of it.
NEEDS_MORE = (
    r"\S+ (?:exec|logs|get|describe|apply|delete|edit|patch|debug|rsh|cp|run|scale|drain|cordon|uncordon|create|adm"
    r"|rollout|label|restart|start|stop|install|ssh|clone|config|port-forward|rm|import|-\w|--[\w-]+)|sudo \S+"
)
LOOKS = r"(?:test|check|confirm|verif|validat|see|view|list|find|found|get|retriev)\w*"

IS_MENTION = Table(
    Cue(3, "", r"^ (?:commands|tool|utility|cli|subcommand|option|flag|job|(?:rake )?task|pipeline)s?\b", "after"),
    Cue(3, "", r"^(?: and <code\d+>)? (?:playbook|service|input|section|stage|schedule|workflow)s?\b", "after"),
    # "This will start the job and run `x`": something else does it.
    r"^(?:this|that|it|they|the(?: [\w-]+){1,3}) (?:will|would)\b(?:(?!\b(?:you|we|so|but|be|use|using|with)\b)[^:;])*"
    r"\b(?:run|execute|invoke|call) (?:<code\d+>,? (?:and )?)*$",
    r"\b(?:equivalent to|similar(?: \w+)? to|commands like|derived from|entitled) \W?$",
    r"\b(?:was|were) (?:\w+ly )?(?:done|performed|run|created) (?:with|using|by)\b[\w ]{0,25}:? $",
    on="before",
)

# For code that is a whole command. `order`: a clause before it tells the reader to do something.
IS_TOLD = Table(
    Cue(2, "", SAYS_RUN, "before"),
    Cue(2, "", on="chained"),
    Cue(2, "", r"\b(?:with|via|using|use|try|type|enter|command|do):? $", "before"),
    Cue(2, "", on="ends_order"),
    Cue(1, "", on="order"),
    Cue(1, "", r"^(?:after|once|to) (?:[\w-]+ ){1,5}(?:run|execute) $", "before"),
    Cue(1, "", rf"\b(?:can (?:now |then )?(?:be )?|^to ){LOOKS}\b", "before"),
    Cue(3, "", on="is_item"),
    Cue(3, "", r"^(?:on|in) [\w .-]{2,25}: $", "label"),
    # In "cron will run" and "when you run", nobody is told to.
    Cue(
        NEVER,
        "",
        r"\b(?:will|would|may|might|could|can|had|has|have(?! to)|that|which|it|they|you|we|when|(?<!have )(?<!need )"
        r"(?<!sure )to) (?:\w+ly )?(?:run|execute|issue|invoke|use|try|type|do)(?: the| this| a)? $",
        "clause",
    ),
    Cue(NEVER, "", rf"\b(?:you|we) (?:could|may|might|can(?! (?:now |then )?{LOOKS}))\b", "clause"),
    Cue(NEVER, "", r"(?:\be\.g|example|\bor|\bmaybe \w+|\bsuch as)\W*$|\bafter running\b[\w ]*$|\([^)]*$", "before"),
    Cue(NEVER, "", r"^,? or\b|^ command\b|^ instead\b", "after"),
    Cue(NEVER, "", on="is_unsure"),
)
