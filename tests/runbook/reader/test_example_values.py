"""Each kind of cue that marks an ordinary-looking word as an example, beside a twin that it must leave alone."""

import pytest

from tests.runbook.reader.rig import block, commands


def values(text):
    return [value for step in commands(text) for value in step.values]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("shopctl move SHELF --to WAREHOUSE", ["SHELF", "WAREHOUSE"]),
        ("shopctl show SHOPNAME -o OWNER_GROUP_NAME", ["SHOPNAME", "OWNER_GROUP_NAME"]),
        ("rake 'orders:refund[order_id,currency,true]'", ["order_id", "currency"]),
        ("rake orders:resend[north-shop]", ["north-shop"]),
        ("shopctl login -l username", ["username"]),
        ("curl -u admin:passwd https://addressOfTill/status", ["passwd", "addressOfTill"]),
        ("aws s3api list-objects --bucket bucket-name", ["bucket-name"]),
        ("shopctl verify --code code-from-phone", ["code-from-phone"]),
        ("shopctl rename old_slug new_slug", ["old_slug", "new_slug"]),
        ("shopctl cancel abc123", ["abc123"]),
        ("shopctl cancel 7310482", ["7310482"]),
        ("tar xf orders_20240313.tgz", ["orders_20240313.tgz"]),
        ("ceph osd metadata osd.14", ["osd.14"]),
        ("git checkout release-xx", ["release-xx"]),
        ("git switch -c quicker-till", ["quicker-till"]),
        ('git commit -m "Describe what you did"', ["Describe what you did"]),
        ("curl localhost/orders/:order/lines", [":order"]),
        ("shopctl open --door=[front|back]", ["[front|back]"]),
        ("shopctl open --door (front | back)", ["(front | back)"]),
        ("kubectl logs till-{suffix}", ["{suffix}"]),
        ("kubectl logs -n shop till-qzxvb", ["till-qzxvb"]),
        ("kubectl drain --timeout=1m rack-w004", ["rack-w004"]),
        ("shopctl lock _clerk_ now", ["_clerk_"]),
        ("shopctl use shop-[environment]", ["[environment]"]),
        ("ssh root@my-till", ["my-till"]),
        ("shopctl login --till-username user --till-password pass", ["user", "pass"]),
        ("DEST_SHOP_NAME=destination-shop", ["destination-shop"]),
        ("shopctl hire Firstname Lastname work_email", ["Firstname", "Lastname", "work_email"]),
        ("systemctl restart till@2", ["till@2"]),
        ("shopctl stop till-b", ["till-b"]),
        ("git clone https://github.com/YOUR_ACCOUNT/shop", ["YOUR_ACCOUNT"]),
    ],
)
def test_shapes(code, expected):
    assert values(block("sh", code)) == expected


@pytest.mark.parametrize(
    "code",
    [
        "git reset HEAD && kill -s TERM $pid && curl -X DELETE localhost",
        "iptables -A INPUT -j ACCEPT",
        "lsblk -o NAME,SIZE",
        "shopctl list --state OPEN",
        "psql -c 'VACUUM FULL orders'",
        "ssh db1 hostname",
        "sysctl -w vm.max_map_count=262144 && shopctl limit 500000 1048576",
        "shopctl mark out-of-stock",
        "rake orders:resend_by_id",
        "gh api repos/{owner}/{repo}/tags",
        "(ls | wc) && (date | cat)",
        "kubectl exec -it metrics-0 -- df",
        "shopctl list --format form --shop-name shop-front",
        "SHOPDIR=shop",
        "brew install python@3",
    ],
)
def test_lookalikes(code):
    assert values(block("sh", code)) == []


@pytest.mark.parametrize(
    "sentence",
    [
        "The examples below use `north-shop`.",
        "In this example, the shop is **north-shop**.",
        "We take `north-shop` as an example.",
        "Find the shop (in this case `north-shop`).",
        "Assume that the shop is called `north-shop`.",
        'Change "north-shop" to your shop.',
        "Replace `a` with the till, and `north-shop` with the shop.",
        "Here, where `north-shop` is the name of the shop, it is quick.",
    ],
)
def test_what_the_prose_declares_holds_for_the_whole_page(sentence):
    above, below = block("sh", "shopctl stop north-shop"), block("sh", "shopctl start north-shop-till")
    page = f"## One\n\n{above}\n{sentence}\n\n## Two\n\n{below}"
    assert values(page) == ["north-shop", "north-shop"]
    assert values(page.replace(sentence, "It stops `north-shop`.")) == []


@pytest.mark.parametrize(
    ("lead", "code", "expected"),
    [
        ("Start whichever is down (e.g. till-sync):", "shopctl start till-sync now", ["till-sync"]),
        ("With an old client (e.g. 5.7) you need `old_auth`:", "shopctl login old_auth now", []),
        ("For example:", "shopctl grant --user maria --format json", ["maria"]),
        ("Grant it:", "shopctl grant --user maria --format json", []),
        ("For example:", "shopctl shelf rename 'Garden tools'", ["Garden tools"]),
        ("For example:", "kubectl -n shop describe svc till-sync", []),
        ("Log in to the affected machine:", "ssh till7", ["till7"]),
        ("Log in:", "ssh till-07", ["till-07"]),
        ("Log in to `till-07`, which holds the lock:", "ssh till-07", []),
        ("Specify the appropriate layout:", "LAYOUT=spring-2", ["spring-2"]),
    ],
)
def test_the_sentence_above(lead, code, expected):
    assert values(block("sh", code, lead)) == expected


def test_an_example_stays_one_wherever_it_comes_again():
    assert values(block("sh", "git switch -c quicker-till") + block("sh", "git push origin quicker-till")) == [
        "quicker-till",
        "quicker-till",
    ]


def test_a_word_that_stands_where_a_placeholder_stood():
    later = block("sh", "shopctl shelf empty aisle4", "Then the other:")
    assert values(block("sh", "shopctl shelf empty <shelf>") + later) == ["<shelf>", "aisle4"]
    assert values(later) == []


@pytest.mark.parametrize(("aside", "kinds"), [("For example, take tools.", ["example"]), ("Now the tools.", [])])
def test_a_command_that_fills_in_the_last_one_for_an_example_is_a_question(aside, kinds):
    page = block("sh", "shopctl empty <shelf> --now") + f"\n{aside}\n" + block("text", "Tools: 12")
    _, filled = commands(page + block("sh", "shopctl empty tools --now", "That gives this command:"))
    assert [doubt.kind for doubt in filled.doubts] == kinds


def test_a_plain_name_that_a_listing_shows():
    listing = block("console", "$ kubectl get cronjobs\nweekly-stock   0 3 * * 0")
    assert values(listing + block("sh", "kubectl delete cronjob weekly-stock")) == ["weekly-stock"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def restock(shelf)\nend\nrestock('garden')", ["garden"]),
        ("Order.find(order_id)", ["order_id"]),
        ("Stock.load('/tmp/filename.csv', name_of_shelf)", ["filename.csv", "name_of_shelf"]),
        ("count_of_shelves = Shelf.count", []),
        ("usernames = ['maria']", ["maria"]),
        ("order_id = Order.last.id\nOrder.find(order_id)", []),
    ],
)
def test_in_a_console(code, expected):
    assert values(block("sh", "rails c") + block("ruby", code)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("kubectl logs POD_NAME", ["POD_NAME"]),
        ("export POD_NAME; unset POD_NAME; read -r POD_NAME", []),
        ("env | grep POD_NAME", []),
        ("docker run -e POD_NAME shop", []),
        ("test -v POD_NAME && sleep $((POD_NAME + 1))", []),
    ],
)
def test_a_variable_without_its_dollar(code, expected):
    assert values(block("sh", "kubectl get pod $POD_NAME") + block("sh", code)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("ssh %USERNAME%@till uptime", ["%USERNAME%"]),
        ("ls /home/%username%/ $USERNAME", ["%username%"]),
        ("date +%FT%T%Z", []),
        ("psql -c \"select 1 from log where line like '%TIMEOUT%'\"", []),
    ],
)
def test_a_name_between_percent_signs(code, expected):
    assert values(block("sh", code)) == expected


@pytest.mark.parametrize(
    ("tag", "code", "expected"),
    [
        ("sh", 'export OWNER="name-of-the-owner"', ["name-of-the-owner"]),
        ("sh", "gsutil rm -r gs://shop-metrics/01HV3K8Q2M7ZC4T9XWB5RD6NPE", ["01HV3K8Q2M7ZC4T9XWB5RD6NPE"]),
        ("sh", "gsutil ls gs://bucket/orders", ["bucket"]),
        ("sh", "mkfs.ext4 /dev/nvmeXnY", ["nvmeXnY"]),
        ("sh", "cray power off --xnames x1000c0s3b[0-1]n0", ["x1000c0s3b[0-1]n0"]),
        ("sh", "tillctl add --cert shop.test_2021-11-15", ["2021-11-15"]),
        ("sh", "kubectl get secret/till-[random] till-[bcd]", ["[random]"]),
        ("sh", 'tillctl add ABOUT="[Description of the till]"', ["[Description of the till]"]),
        ("sql", "SELECT 1 FROM notes WHERE body LIKE '%PART OF THE TEXT%';", ["PART OF THE TEXT"]),
        ("sh", "psql -c 'SHOW POOL STATS'", []),
        ("sql", "ALTER USER till WITH PASSWORD 'opensesame';", ["opensesame"]),
    ],
)
def test_quotes_ranges_and_statements_hide_no_example(tag, code, expected):
    assert values(block(tag, code)) == expected
