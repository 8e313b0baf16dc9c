//! Takes the user's and the host's names out of text that will be posted.

use crate::environment::Environment;
use crate::system::System;
use clwhy_sys::machine::{host_name, user_name};
use itertools::Itertools;

/// Names that tell nothing of a person, and that are also words in a report.
const COMMON: [&str; 12] = [
    "root",
    "localhost",
    "user",
    "windows",
    "administrator",
    "ubuntu",
    "debian",
    "fedora",
    "nvidia",
    "intel",
    "gpu",
    "opencl",
];

pub struct Redactor {
    system: System,
    home: Option<String>,
    /// Each name with what stands for it, the longest first.
    names: Vec<(String, &'static str)>,
}

impl Redactor {
    pub fn read(environment: &Environment) -> Self {
        let variable = |name| environment.filled(name).map(|it| it.display().to_string());
        let users = ["USER", "LOGNAME", "SUDO_USER", "USERNAME"].map(variable);
        let users = users.into_iter().flatten().chain(user_name());
        let hosts = ["HOSTNAME", "COMPUTERNAME", "USERDOMAIN", "USERDNSDOMAIN"].map(variable);
        let hosts = hosts.into_iter().flatten().chain([host_name()]);
        let home = variable(match environment.system {
            System::Linux => "HOME",
            System::Windows => "USERPROFILE",
        });
        Self::new(environment.system, home, users.collect(), hosts.collect())
    }

    fn new(system: System, home: Option<String>, users: Vec<String>, hosts: Vec<String>) -> Self {
        let mut names = Vec::from_iter(users.into_iter().map(|name| (name, "<user>")));
        for host in hosts {
            let short = host.split('.').next().unwrap_or("").to_owned();
            names.extend([(short, "<host>"), (host, "<host>")]);
        }
        names.retain(|(name, _)| !name.is_empty() && !COMMON.contains(&&*comparable(system, name)));
        names.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        let home = home.map(|home| home.trim_end_matches(['/', '\\']).to_owned());
        let home = home.filter(|home| !home.is_empty());
        Self {
            system,
            home,
            names,
        }
    }

    pub fn hide(&self, text: &str) -> String {
        let mut text = match &self.home {
            Some(home) => replace_word(self.system, text, home, "~"),
            None => text.to_owned(),
        };
        for (name, stand_in) in &self.names {
            text = replace_word(self.system, &text, name, stand_in);
        }
        match self.system {
            System::Linux => hide_other_homes(&text),
            System::Windows => hide_other_profiles(&text),
        }
    }
}

/// Spells alike what the system takes as the same name. Every character keeps its place.
fn comparable(system: System, text: &str) -> String {
    let plain = |c: char| match c.to_lowercase().exactly_one() {
        _ if system == System::Linux => c,
        Ok('/') => '\\',
        Ok(lower) if lower.len_utf8() == c.len_utf8() => lower,
        _ => c,
    };
    text.chars().map(plain).collect()
}

/// Replaces `word` where no letter or digit touches it.
fn replace_word(system: System, text: &str, word: &str, stand_in: &str) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (start, _) in comparable(system, text).match_indices(&comparable(system, word)) {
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

/// A profile's folder may have spaces, or a short name such as `ALEXAN~1`, so all of it goes.
fn hide_other_profiles(text: &str) -> String {
    const PROFILES: &str = r":\users\";
    let (mut result, mut copied) = (String::new(), 0);
    for (start, _) in comparable(System::Windows, text).match_indices(PROFILES) {
        let name = start + PROFILES.len();
        if name > copied {
            result = result + &text[copied..name] + "<user>";
            let length = text[name..].find(['\\', '/', ';', ':', '"', '\n']);
            copied = length.map_or(text.len(), |it| name + it);
        }
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_and_words_that_contain_them_stay() {
        let (users, hosts) = (vec!["al".into()], vec!["lab7.example.org".into()]);
        let redactor = Redactor::new(System::Linux, Some("/nfs/al/".into()), users, hosts);
        let text = "/nfs/al/lib:/scratch/al_2:/home/bo/x local lab7.example.org 6.1-lab7";
        let hidden = "~/lib:/scratch/<user>_2:/home/<user>/x local <host> 6.1-<host>";
        assert_eq!(redactor.hide(text), hidden);
    }

    #[test]
    fn on_windows_names_go_in_any_case_and_so_do_the_folders_of_profiles() {
        let (users, hosts) = (vec!["Émile".into()], vec!["DESKTOP-7Q".into()]);
        let redactor = Redactor::new(
            System::Windows,
            Some(r"C:\Users\Émile B".into()),
            users,
            hosts,
        );
        let text = r"c:/users/émile b/a.dll;C:\USERS\MILEB~1\b;D:\Users\Bo Li\c \\desktop-7q\ÉMILE";
        let hidden = r"~/a.dll;C:\USERS\<user>\b;D:\Users\<user>\c \\<host>\<user>";
        assert_eq!(redactor.hide(text), hidden);
    }
}
