//! Sending through a node that asks for an API key.

use std::io::{self, BufRead, BufReader, Write};
use std::thread;

use crate::servers::listen;
use crate::support::{Files, TRANSPARENT, assert_refused, utf16};

#[test]
fn the_header_file_reaches_the_node_and_a_denial_repeats_no_key() {
    let (files, (node, url)) = (Files::new(), listen());
    let asked = thread::spawn(move || {
        let (mut stream, _) = node.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        stream.write_all(b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n").unwrap();
        // Closing with the body unread would reset the connection.
        let _ = io::copy(&mut stream, &mut io::sink());
        head
    });
    let header = files.folder.write("header", utf16("X-Api-Key: SECRET"));
    let arguments = [
        &["send", TRANSPARENT, "--amount", "1", "--birthday", "1", "--detector", &url][..],
        &["--seed-file", &files.seed, "--state-file", &files.state],
        &["--rpc-url", &url, "--rpc-header-file", &header],
    ];
    let error = assert_refused(&arguments.concat(), "(HTTP 401): check the key in its header");
    assert!(!error.contains("SECRET") && !error.contains("cookie"), "{error}");
    assert!(asked.join().unwrap().contains(&"x-api-key: SECRET".to_owned()));
}
