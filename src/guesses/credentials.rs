//! Names that are taken to mark a secret.

/// A word marks a secret if it ends in one of these, as `PGPASSWORD` does. Two words count as one,
/// so `API_KEY` marks one too.
const CREDENTIAL_ENDINGS: &[&str] = &[
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "secret",
    "secrets",
    "token",
    "tokens",
    "credential",
    "credentials",
    "apikey",
    "apikeys",
    "accesskey",
    "privatekey",
    "secretkey",
    "licensekey",
    "encryptionkey",
    "signingkey",
    "masterkey",
    "clientkey",
    "accountkey",
    "authkey",
    "appkey",
    "sessionkey",
    "connectionstring",
    "webhookurl",
    "fromliteral",
    "dockerconfigjson",
];

/// These mark a secret only as whole words.
const CREDENTIAL_WORDS: &[&str] = &["pass", "pwd", "pw", "creds", "cookie", "dsn", "salt"];

/// A name with one of these words is about a Secret, a limit or a digest, and holds no secret.
const REFERRING_WORDS: &[&str] = &["existing", "ref", "refs", "checksum", "automount", "max"];

/// A name that ends in one of these words says where a secret is or how it is used.
const DESCRIBING_WORDS: &[&str] = &[
    "name",
    "names",
    "namespace",
    "file",
    "files",
    "path",
    "dir",
    "directory",
    "mount",
    "mounts",
    "volume",
    "volumes",
    "stdin",
    "class",
    "store",
    "provider",
    "engine",
    "backend",
    "driver",
    "type",
    "kind",
    "mode",
    "format",
    "policy",
    "method",
    "version",
    "enabled",
    "optional",
    "audience",
    "description",
    "override",
    "ttl",
    "seconds",
    "minutes",
    "timeout",
    "expiration",
    "expiry",
    "lifetime",
    "interval",
    "length",
    "size",
    "count",
    "limit",
    "port",
    "replicas",
    "image",
    "repository",
    "tag",
    "labels",
    "annotations",
    "selector",
    "resources",
];

/// Whether the value of a key, a variable or a flag is kept out of all that is printed or stored.
pub fn names_a_credential(name: &str) -> bool {
    // A quota counts Secrets under these names.
    if name == "secrets" || name.starts_with("count/") {
        return false;
    }
    if !may_name_a_credential(name) {
        return false;
    }

    let words = words_of(name);
    let pairs: Vec<_> = words.windows(2).map(<[String]>::concat).collect();
    let is_reference = words
        .iter()
        .any(|word| REFERRING_WORDS.contains(&word.as_str()))
        || pairs.iter().any(|pair| pair.starts_with("pullsecret"));
    if is_reference || describes_a_credential(name) {
        return false;
    }

    // `STRIPE_KEY` is a credential, and `topologyKey` is none.
    let is_variable = !name.contains(char::is_lowercase);
    let is_marked = match words.last().map(String::as_str) {
        Some("auth" | "authorization") => true,
        Some("key") => is_variable && words.len() > 1,
        _ => false,
    };
    is_marked
        || words
            .iter()
            .any(|word| CREDENTIAL_WORDS.contains(&word.as_str()))
        || words.iter().chain(&pairs).any(|word| {
            CREDENTIAL_ENDINGS
                .iter()
                .any(|ending| word.ends_with(ending))
        })
}

/// Every key of every manifest is asked about, and this rules out most without splitting them. It
/// looks for a part of each word that can mark a secret.
fn may_name_a_credential(name: &str) -> bool {
    name.as_bytes().windows(2).enumerate().any(|(at, pair)| {
        let third = name.as_bytes().get(at + 2).unwrap_or(&0);
        matches!(
            &[pair[0], pair[1], *third].map(|byte| byte.to_ascii_lowercase()),
            b"pas"
                | b"cre"
                | b"tok"
                | b"key"
                | b"aut"
                | b"coo"
                | b"dsn"
                | b"sal"
                | b"nne"
                | b"ook"
                | b"lit"
                | b"jso"
                | [b'p', b'w', _]
        )
    })
}

/// Whether a key below one that marks a secret is a setting about that secret.
pub fn describes_a_credential(name: &str) -> bool {
    words_of(name)
        .last()
        .is_some_and(|word| DESCRIBING_WORDS.contains(&word.as_str()))
}

/// Whether a parameter of an address lets its bearer in.
pub fn names_a_signature(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    matches!(name.as_str(), "" | "key" | "sig" | "code") || name.ends_with("signature")
}

/// Whether a key's value is the name of something, which reports must be able to show.
pub fn holds_a_name(key: &str) -> bool {
    matches!(key, "name" | "namespace" | "kind" | "apiVersion" | "image") || key.ends_with("Name")
}

/// The value of any other header of a probe is taken for a secret.
pub fn is_common_header(name: &str) -> bool {
    [
        "host",
        "accept",
        "connection",
        "content-type",
        "user-agent",
        "x-forwarded-proto",
    ]
    .iter()
    .any(|common| name.eq_ignore_ascii_case(common))
}

/// The words of a name in lower case, so that `dbAPIKey2` has `db`, `api` and `key`.
fn words_of(name: &str) -> Vec<String> {
    let mut words = Vec::new();

    for run in name.split(|letter: char| !letter.is_ascii_alphabetic()) {
        let is_upper = |at: usize| run.as_bytes().get(at).is_some_and(u8::is_ascii_uppercase);
        let mut start = 0;
        for at in 1..=run.len() {
            let starts_a_word =
                is_upper(at) && (!is_upper(at - 1) || (at + 1 < run.len() && !is_upper(at + 1)));
            if starts_a_word || at == run.len() {
                words.push(run[start..at].to_ascii_lowercase());
                start = at;
            }
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_marks_a_secret_by_any_of_its_words() {
        let marking = [
            "SECRET_KEY_BASE",
            "PGPASSWORD",
            "db.password",
            "--api-key",
            "dbAPIKey2",
            "STRIPE_KEY",
            "DB_PASS_OLD",
            "X-Auth-Token",
            "Authorization",
            "SLACK_WEBHOOK_URL",
        ];
        for name in marking
            .iter()
            .chain(CREDENTIAL_ENDINGS)
            .chain(CREDENTIAL_WORDS)
        {
            assert!(names_a_credential(name) || *name == "secrets", "{name}");
        }

        for name in [
            "secretName",
            "secretKeyRef",
            "automountServiceAccountToken",
            "imagePullSecrets",
            "existingSecretPasswordKey",
            "topologyKey",
            "key",
            "PASSWORD_FILE",
            "tokenizer",
            "ssl-passthrough",
            "checksum/secret",
            "count/secrets",
            "MAX_TOKENS",
            "AUTH_URL",
        ] {
            assert!(!names_a_credential(name), "{name}");
        }
    }
}
