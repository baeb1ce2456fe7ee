//! URLs as people write them: their parts, and where their passwords are.
//!
//! They are looser than the standard allows. A password may hold raw marks, a path may hold a glob's `?`, a `#` or a
//! `..` that only the server can resolve, and any part may be a `${NAME}`. So the `url` crate is not given the URL
//! itself, but a stand-in of the same length in which every byte except the separators is an `x`. The parts that it
//! finds there are then cut from the text as it was written.

use std::ops::Range;

use ::url::{Host, Url};
use percent_encoding::percent_decode_str;

/// The options whose values are secret, in lower case.
const SECRET_OPTIONS: [&str; 2] = ["password=", "passphrase="];

/// A URL's parts, with their `%XX`s and `${NAME}`s still in them. It has no `Debug`, since it holds secrets.
pub struct UrlParts<'t> {
    pub user: &'t str,
    pub password: Option<&'t str>,
    /// For [`host_and_port`]. It is one part, since one `${NAME}` may hold both.
    pub address: &'t str,
    /// What follows the first slash.
    pub path: &'t str,
    pub query: &'t str,
}

impl<'t> UrlParts<'t> {
    /// None if `text` is no URL. The query begins at the first `?word=`, and the host after the last `@` before that.
    pub fn of(text: &'t str) -> Option<UrlParts<'t>> {
        let (_, rest) = text.split_once("://")?;
        // For a file server, a word with a hyphen starts the query too. Otherwise a misspelt option such as
        // `?known-hosts=` would be taken for a glob in the path.
        let has_hyphens = !is_postgres(text);
        let is_in_word = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '-' && has_hyphens;
        let begins_query = |at: &usize| {
            let after = &rest[at + 1..];
            after.starts_with(is_in_word) && after.trim_start_matches(is_in_word).starts_with('=')
        };
        let question = rest.match_indices('?').map(|(at, _)| at).find(begins_query);
        UrlParts::cut(rest, question.unwrap_or(rest.len()))
    }

    /// Takes apart what follows a scheme, given where its query begins.
    fn cut(rest: &'t str, question: usize) -> Option<UrlParts<'t>> {
        let (front, query) = rest.split_at(question);
        let (login, address_and_path) = front.split_at(front.rfind('@').map_or(0, |at| at + 1));
        // The standard wants a host after a login, so the stand-in's has one letter more.
        let stand_in = format!("any://{}x{}", only_marks(login, b":@"), only_marks(address_and_path, b"/"));
        let url = Url::parse(&stand_in).ok()?;
        let length = |part: &str| percent_decode_str(part).count();
        let (address, path) = address_and_path.split_at(address_and_path.len() - url.path().len());
        Some(UrlParts {
            user: &login[..length(url.username())],
            password: url.password().map(|password| &login[login.len() - 1 - length(password)..login.len() - 1]),
            address,
            path: path.strip_prefix('/').unwrap_or(path),
            query: query.strip_prefix('?').unwrap_or(query),
        })
    }

    /// Each option's name, and its value if it has one. A `+` is no space here, as it would be in a form.
    pub fn options(&self) -> impl Iterator<Item = (&'t str, Option<&'t str>)> + use<'t> {
        let options = self.query.split('&').filter(|option| !option.is_empty());
        options.map(|option| option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))))
    }
}

/// Replaces every byte that is not one of `marks` with an `x`.
fn only_marks(text: &str, marks: &[u8]) -> String {
    text.bytes().map(|byte| if marks.contains(&byte) { byte.into() } else { 'x' }).collect()
}

/// Whether `text` is a URL with this scheme, in any letter case.
pub fn has_scheme(text: &str, scheme: &str) -> bool {
    text.split_once("://").is_some_and(|(own, _)| own.eq_ignore_ascii_case(scheme))
}

pub fn is_postgres(text: &str) -> bool {
    has_scheme(text, "postgres") || has_scheme(text, "postgresql")
}

/// Whether `text` is one `${NAME}` and nothing else.
pub fn is_variable(text: &str) -> bool {
    text.starts_with("${") && text.find('}') == Some(text.len() - 1)
}

/// None if the address is not valid. The host may be empty, keeps its `%XX`s, and loses an IPv6 address's brackets.
pub fn host_and_port(address: &str) -> Option<(String, Option<u16>)> {
    if address.contains(['/', '?', '#', '@']) {
        return None;
    }
    // The standard has no port without a host, and no zone in an IPv6 address.
    if address.starts_with(':') {
        return host_and_port(&format!("x{address}")).map(|(_, port)| (String::new(), port));
    }
    let zone = address.find(']').and_then(|end| Some(&address[address[..end].find('%')?..end])).unwrap_or_default();
    let url = Url::parse(&format!("any://{}/", address.replacen(zone, "", 1))).ok()?;
    let host = match url.host() {
        Some(Host::Ipv6(host)) => format!("{host}{zone}"),
        _ => url.host_str().unwrap_or_default().into(),
    };
    Some((host, url.port()))
}

/// Where `text`, which may hold several URLs, has passwords other than a `${NAME}`. The ranges are in order
/// and do not overlap.
///
/// A URL may be malformed, and its end is not known. So a login reaches to the last `@`, even in a query, and a secret
/// option to the end of the text.
pub fn passwords(text: &str) -> Vec<Range<usize>> {
    let option = secret_option(text);
    let mut found = Vec::new();
    for url in after_schemes(text) {
        let rest = text[url.clone()].trim_start_matches('/');
        let Some(UrlParts { user, password: Some(password), .. }) = UrlParts::cut(rest, rest.len()) else { continue };
        let start = url.end - rest.len() + user.len() + 1;
        if !is_variable(password) {
            found.push(start..start + password.len());
        }
    }
    if let Some(mut start) = option {
        while let Some(overlapping) = found.pop_if(|login| login.end >= start) {
            start = start.min(overlapping.start);
        }
        found.push(start..text.len());
    }
    found
}

/// Replaces each byte of the passwords in `text` with a star, so that every offset stays the same.
pub fn without_passwords(text: &str) -> String {
    let mut hidden = text.to_owned();
    for password in passwords(text) {
        hidden.replace_range(password.clone(), &"*".repeat(password.len()));
    }
    hidden
}

/// What lies between each scheme and the next. One slash is enough, since a URL may be mistyped.
fn after_schemes(text: &str) -> Vec<Range<usize>> {
    let mut urls: Vec<Range<usize>> = Vec::new();
    for (colon, _) in text.match_indices(":/") {
        let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_alphanumeric());
        let is_scheme = text[colon..].starts_with("://") && before.ends_with(['"', '\'', '`', ' ']);
        match urls.last_mut() {
            // This `:/` is inside a URL, perhaps in its password.
            Some(_) if !is_scheme => continue,
            Some(last) => last.end = before.len(),
            None => {}
        }
        urls.push(colon + 1..text.len());
    }
    urls
}

/// Where the value of the first secret option begins. Options whose value is a `${NAME}` are passed over.
fn secret_option(text: &str) -> Option<usize> {
    let mut start = [text.find(":/"), text.find(['?', '&'])].into_iter().flatten().min()?;
    for option in text[start..].to_ascii_lowercase().split('&') {
        let value = SECRET_OPTIONS.iter().filter_map(|name| Some(option.find(name)? + name.len())).min();
        if let Some(value) = value.filter(|&value| !is_variable(&option[value..]) && start + value < text.len()) {
            return Some(start + value);
        }
        start += option.len() + 1;
    }
    None
}

/// An input's name without the user's, if it is a URL. Reasons may go back to a partner, who has no need of that.
pub fn without_login(name: &str) -> std::borrow::Cow<'_, str> {
    let Some((scheme, rest)) = name.split_once("://") else { return name.into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    authority.rfind('@').map_or(name.into(), |at| format!("{scheme}://{}", &rest[at + 1..]).into())
}

/// Whether only a run can tell what a path stands for, since it has a variable or is a URL.
pub fn is_unknown(path: &str) -> bool {
    path.contains("${") || path.contains("://")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn parts_stay_as_they_were_written() {
        for (text, expected) in [
            ("ftp://h", ["", "", "h", "", ""]),
            ("ftp://é:${P}@${H}//a/../b?[*]#{input}?k=a/b?c", ["é", "${P}", "${H}", "/a/../b?[*]#{input}", "k=a/b?c"]),
            ("sftp://a@b@[::1]:2/~/%41 \\.?a-b=1", ["a@b", "", "[::1]:2", "~/%41 \\.", "a-b=1"]),
            ("postgres://me:a@b/c?d-e=#f:%@/shop?user=a@b", ["me", "a@b/c?d-e=#f:%", "", "shop", "user=a@b"]),
            ("postgres://:p@:1", ["", "p", ":1", "", ""]),
        ] {
            let url = UrlParts::of(text).unwrap();
            assert_eq!([url.user, url.password.unwrap_or_default(), url.address, url.path, url.query], expected);
        }
        assert!(UrlParts::of("in/a:b@c").is_none());
    }

    #[test]
    fn an_address_is_a_host_and_a_port() {
        for (address, host, port) in [
            ("", "", None),
            (":5", "", Some(5)),
            ("a_b.test:21", "a_b.test", Some(21)),
            ("%2Frun", "%2Frun", None),
            ("[0::1]:2", "::1", Some(2)),
            ("[fe80::1%25lo]", "fe80::1%25lo", None),
        ] {
            assert_eq!(host_and_port(address), Some((host.into(), port)));
        }
        for address in ["h:x", "h:65536", "::1", "[h]", "[::1]2", "a@h", "h/a", "h#", "h "] {
            assert_eq!(host_and_port(address), None, "{address}");
        }
    }

    #[test]
    fn passwords_are_found_in_any_text() {
        for (text, hidden) in [
            ("['ftp://a:b@h:1/x', 'ftp://h:1/', 'ftp://c:é@h']", "['ftp://a:*@h:1/x', 'ftp://h:1/', 'ftp://c:**@h']"),
            ("--to=ftp:/a:b@c/d?e=f://g@h", "--to=ftp:/a:*************@h"),
            ("postgres://a:b@h/x?Password=c&d", "postgres://a:*@h/x?Password=***"),
            ("postgres://h:1/x?password=a@b", "postgres://h:****************"),
            ("${DB}?password=a", "${DB}?password=*"),
            ("sftp://a:${P}${Q}@h/?passphrase=b", "sftp://a:********@h/?passphrase=*"),
            ("sftp://a:${P}@h:1/?passphrase=${K}&key=k", "sftp://a:${P}@h:1/?passphrase=${K}&key=k"),
            ("password=a:b@c", "password=a:b@c"),
        ] {
            assert_eq!(without_passwords(text), hidden);
        }
    }

    proptest! {
        #![proptest_config(flatmill_testing::config(ProptestConfig::default().cases))]

        #[test]
        fn a_password_of_any_marks_is_hidden(password in "(Z|é|[:/@?#&=%.$]|\\[|\\]|password=){1,12}") {
            let hidden = without_passwords(&format!("to = 'postgres://me:{password}@h:1/x'"));
            let start = format!("to = 'postgres://me:{}", "*".repeat(password.len()));
            prop_assert!(hidden.starts_with(&start), "{hidden}");
        }

        #[test]
        fn any_text_keeps_its_offsets(text in "(a|é|://|[ ':/@?#&=%.\t]|password=|\\$\\{A\\}){0,16}") {
            prop_assert_eq!(without_passwords(&text).len(), text.len());
            prop_assert_eq!(UrlParts::of(&text).is_some(), text.contains("://"));
        }
    }
}
