import random

import pytest

from incident_memory.model.secrets import MASK, mask_secrets, secrets_masked
from incident_memory.model.secrets.forms import FORMS
from incident_memory.model.secrets.places import PLACES

FILLER = "a1B2c3D4" * 5
PASSWORDS = ["Fak3Passw0rd", "f4ke&Pa$$/w0rd!", FILLER]

# In each spelling, § stands for the secret.
SPELLINGS = [
    *("DB_PASS=§", "export SECRET_KEY_BASE=§", "ACME_API_KEY='§'", "PGPASSWORD=§ psql -h db", "MYSQL_PWD=§"),
    *("STRIPE_KEY=§", "ENV DB_PASSWORD §", "-Djavax.net.ssl.keyStorePassword=§", "spring.datasource.password = §"),
    *('{"clientSecret":"§","a":1}', r"{\"password\": \"§\"}", "'password' => '§',", 'os.environ["TOKEN"] = "§"'),
    *("tool --password § --verbose", "tool --api-key=§", "tool --token §", "keytool -storepass §", "requirepass §"),
    *(
        "curl -s -u 'app:§' https://a.example",
        "mysqldump -h db -u root -p'§' app",
        "docker login -u app -p § r.example",
    ),
    *("aws configure set aws_secret_access_key §", "--from-literal=password=§", "htpasswd -b file app §"),
    *("ALTER ROLE app WITH PASSWORD '§';", "Server=db;User Id=sa;Password=§;Encrypt=true", "app:§@tcp(db:3306)/app"),
    *('<add key="ApiKey" value="§"/>', '{"name": "DB_PASSWORD", "value": "§"}', "define('DB_PASSWORD', '§');"),
    *("**Password:** `§`", "- **API key**: §", "| user | password |\n|---|---|\n| app | § |", "user,password\napp,§"),
    *("Cookie: theme=dark; sid=§", "Set-Cookie: session=§; Path=/; HttpOnly", "X-Api-Key: §", "PRIVATE-TOKEN: §"),
    *("the password is §.", "I reset the password to § just now", "pw: §", "new token is §", "creds are app / §"),
    *("redis://:§@cache:6379", "kind: Secret\ndata:\n  anything: §\ntype: Opaque", "use password § for now"),
    *("secret: §", "<td>Password</td><td>§</td>", "the API key for staging is `§`", "İ password=§"),
]
READABLE = [
    *("secret: payments-db-v2 not found", "InvalidToken: E4012-AUTH", "token: expired", "password=$DB_PASSWORD"),
    "--secret-id arn:aws:secretsmanager:eu-west-1:111122223333:secret:parcel-db-Ab12Cd",
    *("token_ttl=3600", "max_tokens: 8192", "mkdir -p /srv/app", "ssh -p 22 db", "docker run -u 1000:1000 app"),
    *("PWD=/home/x", "password: <password>", "password: {{ vault_password }}", "password = var.db_password"),
    *("Basic authentication failed", "disk-usage-above-ninety-percent", "a" * 40, "secretName: web-tls"),
    *("The password was rotated at 10:00.", "The password is stored in 1Password.", "mysql -u root -p app"),
    *("Wrong password: users could not log in", "password authentication failed for user app", "password_file=/a/b"),
    *(f"commit {'3fa9' * 10}", f"request_id={FILLER}", f"next_token={FILLER}", f"signature: {'3fa9' * 4}"),
    *('secret "payments-db" not found', "existingSecret: db-auth", "(using password: YES)", "token: ORA-01017"),
    *("https://a.example:8443/users/a@b.example", "routing_key=orders.created", "password = get_password()"),
    *(f"https://hooks.slack.com/commands/T0/1/{FILLER}", f"https://hooks.slack.com/actions/T0/1/{FILLER}"),
    *("secret: parcel-db-Ab12Cd", "image: registry/auth:3fa85f64", "auth: us-east-1a", "journalctl -u mongod -p err"),
    *("The password is correct.", "password = Ui.createTextField({", "key=user:12345:profile:a8f7d6e5c4b3"),
    *("npm_config_registry_for_all_the_builds", "Use the --password flag", "key: node.kubernetes.io/not-ready"),
]
OTHERS = [
    *(("§", prefix + FILLER) for prefix in ("im_", "ghp_", "xoxb-", "glpat-", "sk-ant-", "hvs.", "dckr_pat_", "AIza")),
    ("key § leaked", "AKIA" + "A1" * 8),
    ("§", f"eyJ{FILLER}.{FILLER}.{FILLER}"),
    ("§\nrotated", f"-----BEGIN RSA PRIVATE KEY-----\n{FILLER}\n-----END RSA PRIVATE KEY-----"),
    ("https://a.example/?access_token=§&page=2", FILLER),
    ("https://a.example/?sv=1&sig=§", f"{FILLER}%3D"),
    ("postgres://app:§@db:5432/app", "hunter"),
    ("postgres://app:§@db:5432/app", "f@ke#pw"),
    ("DB_PASSWORD=§ then", "swordfish"),
    ("password: §\nuser: app", "swordfish"),
    ("password: §\nuser: app", "fake horse battery staple"),
    ('password = "§"', "fake horse battery staple"),
    ("<password>§</password>", "fake horse battery staple"),
    ("Server=db;Password=§;Encrypt=true", "fake horse"),
    ("password=§", "12345678"),
    ("token: §", "123456789012"),
    ("PIN: §", "1234"),
    ("The passphrase is §.", "fake horse battery staple"),
    ("I changed the password to § as agreed", "hunter2"),
]


def assert_masked(spelling, secret):
    masked = spelling.replace("§", MASK)
    assert secrets_masked(spelling.replace("§", secret)) == (masked, [secret])
    assert mask_secrets(masked) == (masked, 0)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_whole_value_goes_and_the_text_around_it_stays(spelling):
    for secret in PASSWORDS:
        assert_masked(spelling, secret)


@pytest.mark.parametrize(("spelling", "secret"), OTHERS)
def test_tokens_words_phrases_and_digits_are_masked(spelling, secret):
    assert_masked(spelling, secret)


@pytest.mark.parametrize("example", [rule.example for rule in (*FORMS.values(), *PLACES.values())])
def test_each_rule_masks_its_own_example(example):
    assert_masked("§".join(example.rsplit("X", 1)), FILLER)


@pytest.mark.parametrize("text", READABLE)
def test_what_an_incident_is_about_stays(text):
    assert mask_secrets(text) == (text, 0)


def test_masking_again_changes_nothing_even_on_one_line():
    chance = random.Random(1)
    lines = [line.replace("§", secret) for line in SPELLINGS + READABLE for secret in [*PASSWORDS, "word", ""]]
    pieces = lines + [word for line in lines for word in line.split()]
    for _ in range(2000):
        text = "".join(piece + chance.choice([" ", "\n", "\n  ", "\t"]) for piece in chance.choices(pieces, k=5))
        masked, _ = mask_secrets(text)
        assert mask_secrets(masked) == (masked, 0), text
        assert mask_secrets(" ".join(masked.split()))[1] == 0, text
