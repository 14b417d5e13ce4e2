"""What is taken for a secret in text, and what stays readable. Every credential here is made up."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.runtime.secrets.names import is_named_secret
from stepwell.runtime.secrets.shapes import find_secrets
from stepwell.runtime.secrets.stream import MaskedStream
from stepwell.runtime.secrets.vault import Vault

RANDOM = "Zr8pXk5nGw3Tq7Vb2LmY9cHd4Fs6Ja1N"
BODY = f"{RANDOM}{RANDOM}\n{RANDOM[::-1]}{RANDOM}\nQk5n=="

# Each secret stands between « and ».
SECRETS = [
    "postgres://app:«Qx7vLp2mZt»@db1/app",
    "redis://:«p@ss%2Fword»@cache:6379/0 is up",
    "origin\thttps://ci:«hunter»@git.example.com/a.git (fetch)",
    "dsn app:«Qx7vLp2m»@tcp(db:3306)/app",
    "DB_PASS=«Hn4sWq9rTy»",
    "MYSQL_PWD=«a;b&c=d»",
    "ADMIN_PASSWORD=«correct horse battery»",
    'declare -x SECRET_KEY_BASE="«0f3a9c1d77e2»"',
    "+ export API_TOKEN='«correct-horse»'",
    "AWS_SECRET_ACCESS_KEY=«wJal/K7MDENG/bPxRfiCYZr8pXk5nGw»",
    "aws_secret_access_key = «wJal/K7MDENG/bPxRfiCYZr8pXk5nGw»",
    '{"user": "app", "password": "«Zr8p\\"Xk5n»", "port": 5432}',
    '{"SecretAccessKey":"«Zr8pXk5nGw»","SessionToken":"«Tq7Vb2LmY9»","Expiration":"2031-01-01"}',
    '"body": "{\\"username\\":\\"app\\",\\"password\\":\\"«Zr8pXk5nGw»\\"}",',
    "{'client_secret': '«plain-words-here»'}",
    '"Env": ["DB_PASS=«Hn4sWq9rTy»", "PATH=/bin"]',
    '{"auths": {"r.example.com": {"auth": "«YXBwOmh1bnRlcjI=»"}}}',
    "db:\n  password: «changeme»\n  user: app",
    "  password: |\n    «Zr8pXk5nGw»",
    "    - name: DB_PASSWORD\n      value: «Zr8pXk5nGw»",
    '{"name": "API_KEY", "value": "«Zr8pXk5nGw»"}',
    f"data:\n  tls.key: «{RANDOM}»\n  tls.crt: {RANDOM[::-1]}",
    f"    client-key-data: «{RANDOM}»",
    "      DB_PASSWORD:  «Zr8pXk5nGw»",
    "spring.datasource.password=«Zr8pXk5nGw»",
    "Server=db;Uid=app;Pwd=«Zr8pXk5nGw»;Encrypt=true",
    "host=db user=app password=«hunter» dbname=app",
    "GET /v1/items?access_token=«Zr8pXk5nGw»&page=2 HTTP/1.1",
    "> Authorization: Bearer «Zr8pXk5nGw.Tq7»",
    "> authorization: Basic «YXBwOmh1bnRlcjI=»",
    'curl -H "X-Api-Key: «Zr8pXk5nGw»" https://example.com',
    "sent Bearer «Zr8pXk5nGw» upstream",
    "root 412 app --db-password «Zr8pXk5nGw» --token=«Tq7Vb2LmY9» --port 80",
    "root 413 mysqldump -u root -p«Zr8pXk5n» app",
    "sshpass -p «hunter» ssh -p 2222 db1",
    "curl -s -u app:«hunter» https://example.com",
    "redis-cli -h cache -a «hunter» ping",
    "ALTER USER app WITH PASSWORD '«hunter»';",
    "CREATE USER app IDENTIFIED BY '«hunter»';",
    "machine example.com login app password «Zr8pXk5nGw»",
    "Key         Value\npassword    «Zr8pXk5nGw»\nusername    app",
    'requirepass «Zr8pXk5nGw»\nmasterauth "«plain words»"',
    "< set-cookie: _app_session=«Zr8pXk5nGw»; Path=/",
    "> Cookie: theme=dark; JSESSIONID=«Zr8pXk5nGw»",
    "<password>«hunter»</password>",
    '\x1b[34;1m"password"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m"«Zr8pXk5nGw»"\x1b[0m',
    "DB_\x1b[01;31m\x1b[KPASS\x1b[m\x1b[KWORD=«Zr8pXk5nGw»",
    f"-----BEGIN RSA PRIVATE KEY-----\n«{BODY}»\n-----END RSA PRIVATE KEY-----",
    f"-----BEGIN RSA PRIVATE KEY-----\r\n«Proc-Type: 4,ENCRYPTED\r\n\r\n{RANDOM}»\r\n-----END RSA PRIVATE KEY-----",
    f"-----BEGIN EC PRIVATE KEY-----\n«{RANDOM}\n{RANDOM[::-1]}»",
    f"found «gh{'p'}_{RANDOM}Ab12» there",
    f"«github_{'pat'}_{RANDOM}_{RANDOM}»",
    f"«gl{'pat'}-{RANDOM[:20]}»",
    f"«AK{'IA'}ZR8PXK5NGW3TQ7VB»",
    f"«xo{'xb'}-1234567890-1234567890-{RANDOM}»",
    f"«sk_{'live'}_{RANDOM}»",
    f"«sk-{'ant'}-api03-{RANDOM}{RANDOM}»",
    f"«hv{'s'}.{RANDOM}»",
    f"«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}».",
]

READABLE = """\
commit 9bc87ec41d0f3a9c1d77e2b5a6c8d9e0f1a2b3c4
image: registry.example.com:5000/app@sha256:0f3a9c1d77e2b5a6c8d9e0f1a2b3c40f3a9c1d77e2b5a6c8d9e0f1a2b3c4aaaa
docker://app:1.2@sha256:0f3a9c1d77e2
PWD=/home/app
OLDPWD=/srv/app
BYPASS=everything
max_tokens=100000
{"prompt_tokens": 1234567, "token_type": "Bearer", "NextToken": "Zr8pXk5nGw", "key": "Zr8pXk5nGw"}
SECRET_NAME=my-secret
"ClientToken": "28908518-100b-4987", "LockToken": "b0f4583e-998b-4880", "CustomerMasterKeySpec": "RSA_4096"
PASSWORD_FILE=/run/secrets/db
SSH_AUTH_SOCK=/tmp/ssh-Xk5nGw/agent.12
secretName: default-token-x7k2p
  secret: grafana-admin
  existingSecret: postgres15
default-token-x7k2p   kubernetes.io/service-account-token   3   12d
      DB_PASSWORD:  <set to the key 'password' in secret 'db'>  Optional: false
password:  12 bytes
automountServiceAccountToken: false
  + password = (sensitive value)
"SecretId": "prod/app/db", "password": null, "token": ""
arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-Ab12Cd
--- PASS: TestLogin (0.00s)
PASS: test_login.sh
proxy_pass http://backend:8080;
PasswordAuthentication no
error: invalid token: expired
FATAL: password authentication failed for user "app"
[sudo] password for app:
      --password string   Password for basic authentication
postgres://app:${DB_PASS}@db/app and postgres://app:****@db/app
https://example.com:8443?to=a@example.com
    password = request.form["password"]
    connect(user=user, password=password, token=self.token)
mkdir -p /srv/app; ssh -p 2222 db1; mysql -p app
Set-Cookie: theme=dark; session=expired
job started session=Zr8pXk5nGw
uses Bearer authentication
task-management-service-deployment-7d9f8b6c5d-x7k2p
-----BEGIN OPENSSH PRIVATE KEY-----
""".splitlines()


def marked(text):
    for start, end, _ in reversed(list(find_secrets(text))):
        text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
    return text


def plain(sample):
    return sample.replace("«", "").replace("»", "")


def streamed(chunks):
    written = []
    stream = MaskedStream(Vault(lambda secret: None), written.append)
    for chunk in chunks:
        stream.feed(chunk)
    stream.flush()
    return "".join(written)


@pytest.mark.parametrize("sample", SECRETS)
def test_a_secret_is_found_whole(sample):
    assert marked(f"before\n{plain(sample)}\nafter\n") == f"before\n{sample}\nafter\n"


@pytest.mark.parametrize("line", READABLE)
def test_other_text_stays_readable(line):
    assert marked(f"{line}\n") == f"{line}\n"


@pytest.mark.parametrize("sample", [*SECRETS, "\n".join(READABLE)])
def test_output_that_comes_byte_by_byte_keeps_its_secrets(sample):
    raw = f"{plain(sample)}\n".encode()
    shown = streamed(raw[index : index + 1] for index in range(len(raw)))
    hidden = [part.partition("»")[0] for part in sample.split("«")[1:]]
    assert [secret for secret in hidden if secret[:13] in shown or secret[-6:] in shown] == []
    assert hidden or shown == raw.decode()


@pytest.mark.parametrize(
    "prompt",
    ["Password: ", "Password:", "[sudo] password for app: ", "Continue? [y/N] ", "50%", "Sure:[y/N]", "Name:\x1b[0m"],
)
def test_a_prompt_is_shown_at_once(prompt):
    written = []
    MaskedStream(Vault(lambda secret: None), written.append).feed(prompt.encode())
    assert written == [prompt]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*map(plain, SECRETS), "[secret:password]", "[secret::", "\n", " ", "é€"])))
def test_masking_is_undone_exactly(pieces):
    vault, text = Vault(lambda secret: None), "".join(pieces)
    assert vault.reveal(vault.mask(text)) == text


def test_a_password_that_is_a_plain_word_is_hidden_only_in_its_place():
    shown = streamed([b"postgres://postgres:postgres@db/postgres\nDB_PASS=Hn4sWq9rTy\nit is Hn4sWq9rTy\n"])
    assert (
        shown == "postgres://postgres:[secret:password]@db/postgres\nDB_PASS=[secret:DB_PASS]\nit is [secret:DB_PASS]\n"
    )


def test_output_with_more_secrets_than_are_kept_shows_none():
    shown = streamed(f"token=Zr8p{number}Xk5n\n".encode() * 2 for number in range(20_100))
    assert ("Zr8p" in shown, shown.count("[secret:token.20000]"), shown.count("[secret:token.many]")) == (False, 2, 200)


def test_names_of_secrets():
    names = "DB_PASS MYSQL_PWD PGPASSWORD SSHPASS db.pw adminPassword GPG_PASSPHRASE GITHUB_TOKEN TOKEN_PROD"
    names += " API_TOKENS apikey STATUS_PAGE_TOKEN"
    names += " SECRET_KEY_BASE AWS_SECRET_ACCESS_KEY ENCRYPTION_KEY VAULT_SECRET_ID REDISCLI_AUTH PROXY_PASSWORD"
    assert [name for name in names.split() if not is_named_secret(name, "Hn4sWq9rTy", "environment")] == []


def test_other_names():
    names = (
        "PWD OLDPWD BYPASS COMPASS passenger max_tokens SECRET_NAME TOKEN_URL PASSWORD_STORE_DIR AWS_ACCESS_KEY_ID KEY"
    )
    names += " CACHE_KEY PUBLIC_KEY TOKENIZERS_PARALLELISM SSH_ASKPASS GIT_AUTHOR secretary"
    assert [name for name in names.split() if is_named_secret(name, "Hn4sWq9rTy", "environment")] == []
