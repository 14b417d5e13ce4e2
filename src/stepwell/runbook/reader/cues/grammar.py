"""Whether a clause tells the reader to do something."""

import re

_VERBS = """
run execute issue type invoke call use try attempt check verify confirm validate inspect examine review view see look
get list show display print find search grep locate identify determine obtain fetch retrieve query describe watch tail
monitor start stop restart reload reboot kill delete remove clean clear purge drain cordon uncordon scale apply create
add install update upgrade enable disable set change switch edit copy move download upload build deploy test open log
login ssh connect generate make ensure force trigger do perform take collect gather capture dump export mount free
rotate resize restore save count compare read become go navigate clone pull push commit sync flush silence exit leave
click choose select press enter paste fill submit visit browse wait ask tell notify contact page inform announce raise
merge approve assign close follow repeat return replace revert rollback roll reset configure modify adjust increase
decrease reduce fix resolve investigate note record write send post put keep give grant revoke sign turn power shut
unplug plug insert attach detach label tag mark rename extract unpack untar provide specify define prepare import load
launch initiate finish complete continue proceed skip escalate request schedule cancel pause resume retry rerun rebuild
recreate redeploy reinstall uninstall remember consider decide pick scroll expand tick accept amend annotate patch
prune promote demote migrate back bump checkout fork share invite let correct repair recover disconnect unmount wipe
drop shutdown supply backup bootstrap reindex republish resend renew converge enroll authenticate
"""
VERBS = frozenset(_VERBS.split())
OPENING = r"(?:(?:then|next|now|first|second|finally|lastly|and|also|so|but|please|just|simply|note|step \d+)\b[,:]? )*"
POLITE = r"(?:(?:you|we)(?:'ll| will)? (?:can|should|must|need to|have to) (?:also |now |then )?)?"
ADVERB = r"(?:[a-z]{3,}(?<!pp)ly )?"  # but not "apply"
CLAUSE = rf"(?:^\W*|[,:;)-] | then | and ){OPENING}{POLITE}{ADVERB}(?:re-)?([a-z]+)\b(?=( \w+)?)"
# "Log files are kept" starts with a noun.
FINITE = frozenset(
    {" is", " are", " was", " were", " has", " have", " will", " can", " may", " should", " must", " of"}
)


def is_imperative(clause: str) -> bool:
    """For lower-case text. The order may come after a condition, a purpose or a label."""
    return any(found[1] in VERBS and found[2] not in FINITE for found in re.finditer(CLAUSE, clause[:2000]))


def starts_with_order(clause: str) -> bool:
    """As in "Open the page" and "If it is down, open the page", but not "Users log in and open the page"."""
    found = re.match(CLAUSE, clause)
    if found and found[1] in VERBS and found[2] not in FINITE:
        return True
    leads_in = r"\W*(?:if|when|once|after|before|to|in|on|from|for|under|at|as|while|using|with|optional\w*|<code)"
    return bool(re.match(leads_in, clause)) and is_imperative(clause)
