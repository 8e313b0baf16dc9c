//! Takes the user's and the host's names out of text that will be posted.

use crate::environment::Environment;
use clwhy_sys::machine::{host_name, user_name};

/// Names that tell nothing of a person, and that are also words in a report.
const COMMON: [&str; 10] = [
    "root",
    "localhost",
    "user",
    "ubuntu",
    "debian",
    "fedora",
    "nvidia",
    "intel",
    "gpu",
    "opencl",
];

pub struct Redactor {
    home: Option<String>,
    /// Each name with what stands for it, the longest first.
    names: Vec<(String, &'static str)>,
}

impl Redactor {
    pub fn read(environment: &Environment) -> Self {
        let variable = |name| environment.filled(name).map(|it| it.display().to_string());
        let users = ["USER", "LOGNAME", "SUDO_USER"].map(variable);
        let users = users.into_iter().flatten().chain(user_name());
        let hosts = [host_name()].into_iter().chain(variable("HOSTNAME"));
        Self::new(variable("HOME"), users.collect(), hosts.collect())
    }

    fn new(home: Option<String>, users: Vec<String>, hosts: Vec<String>) -> Self {
        let mut names = Vec::from_iter(users.into_iter().map(|name| (name, "<user>")));
        for host in hosts {
            let short = host.split('.').next().unwrap_or("").to_owned();
            names.extend([(short, "<host>"), (host, "<host>")]);
        }
        names.retain(|(name, _)| !name.is_empty() && !COMMON.contains(&name.as_str()));
        names.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        let home = home.map(|home| home.trim_end_matches('/').to_owned());
        let home = home.filter(|home| !home.is_empty());
        Self { home, names }
    }

    pub fn hide(&self, text: &str) -> String {
        let mut text = match &self.home {
            Some(home) => replace_word(text, home, "~"),
            None => text.to_owned(),
        };
        for (name, stand_in) in &self.names {
            text = replace_word(&text, name, stand_in);
        }
        hide_other_homes(&text)
    }
}

/// Replaces `word` where no letter or digit touches it.
fn replace_word(text: &str, word: &str, stand_in: &str) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric)
        {
            result = result + &text[copied..start] + stand_in;
            copied = end;
        }
    }
    result + &text[copied..]
}

/// A colleague's library in `LD_LIBRARY_PATH` names a person too.
fn hide_other_homes(text: &str) -> String {
    let mut pieces = text.split("/home/");
    let first = pieces.next().unwrap_or("").to_owned();
    pieces.fold(first, |text, piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_alphanumeric() || "._-@<>".contains(c));
        text + "/home/<user>" + rest
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_and_words_that_contain_them_stay() {
        let (users, hosts) = (vec!["al".into()], vec!["lab7.example.org".into()]);
        let redactor = Redactor::new(Some("/nfs/al/".into()), users, hosts);
        let text = "/nfs/al/lib:/scratch/al_2:/home/bo/x local lab7.example.org 6.1-lab7";
        let hidden = "~/lib:/scratch/<user>_2:/home/<user>/x local <host> 6.1-<host>";
        assert_eq!(redactor.hide(text), hidden);
    }
}
