import pytest

from tests.moo.rig import define

# The first is what `openssl passwd -5` gives. The HMACs are examples of RFC 2202 and RFC 4231.
ANSWERS = {
    'crypt("Hello world!", "$5$saltstring")': '"$5$saltstring$5B8vYYiY.CVt1RlTTf8KbXBH3hsxY/GNooZaBBGWEc5"',
    'crypt("U*U", "$2a$05$CCCCCCCCCCCCCCCCCCCCC.")': '"$2a$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW"',
    'string_hmac("what do ya want for nothing?", "Jefe", "sha1")': '"EFFCDF6AE5EB2FA2D27416D5F184DF9C259A7C79"',
    'binary_hmac("what~20do ya want for nothing?", "Jefe", "sha256", 1)[1..9]': '"~5B~DC~C1"',
    'value_hash({1}) == string_hash("{1}") && binary_hash("~61", "md5")': '"0CC175B9C0F1B6A831C399E269772661"',
    'equal(h = crypt("secret"), crypt("secret", h)) && !equal(h, crypt("other", h)) && length(h)': "13",
    'equal(h = crypt("secret", salt("$6$", random_bytes(12))), crypt("secret", h))': "1",
    '{salt("", "~00~01"), salt("$1$", "~01~00~00"), salt("$5$rounds=1000$", "abc")[1..15]}': (
        '{"./", "$1$/...", "$5$rounds=1000$"}'
    ),
    'crypt("x", "**")': "raised E_INVARG",
    'crypt("x", "$y$j9T$abc")': "raised E_INVARG",
    'argon2_verify(h = argon2("a", "saltsalt", 1, 8), "a") + argon2_verify(h, "b") + argon2_verify("junk", "")': "1",
    'argon2("a", "short")["error"]': "E_INVIND",
    "length(decode_binary(random_bytes(3000), 1))": "3000",
}


@pytest.mark.parametrize("call", ANSWERS, ids=range(len(ANSWERS)))
def test_answers(wizard, call):
    assert wizard.eval(f"return {call};") == ANSWERS[call]


@pytest.mark.parametrize("setting", ["$2a$12$" + "C" * 22, "$6$rounds=5000$abc"])
def test_only_a_wizard_chooses_the_cost(programmer, setting):
    assert programmer.eval(f'return crypt("x", "{setting}");') == "raised E_PERM"


def test_others_play_while_a_login_hashes_and_its_next_line_waits(moo, wizard, programmer):
    wizard.eval(
        'set_verb_code(#0, "do_login_command", {"return args && argon2(args[1], \\"saltsalt\\", 1, 8) ? #2 | 0;"});'
    )
    moo.job_seconds, newcomer = 5, moo.connect(None)
    assert newcomer.type("password", ";return player;") == []
    assert programmer.eval("return 1;") == "1"
    moo.wait(5)
    assert newcomer.heard()[-1] == "#2"


def test_with_threads_off_nothing_else_runs(moo, wizard):
    moo.job_seconds = 5
    wizard.eval(define("hash", 'set_thread_mode(0); return length(argon2("a", "saltsalt", 1, 8)) > 0;'))
    assert wizard.eval("return $root:hash();") == "1"
