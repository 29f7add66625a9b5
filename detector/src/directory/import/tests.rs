use zcash_omr::Keys;

use super::*;

/// `@0` and `@1` stand for two addresses, and `@T` for one of testnet.
fn import(name: &str, text: &str, encode: fn(&str) -> Vec<u8>) -> Result<Import> {
    let text = (text.replace("@0", &address(0).to_string()))
        .replace("@1", &address(1).to_string())
        .replace("@U", &address(1).to_string().to_uppercase())
        .replace(
            "@T",
            &Keys::from_seed(&[1; 32], Network::Test, 0).unwrap().address(0).unwrap().to_string(),
        );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), encode(&text)).unwrap();
    read(&folder.path().join(name), Network::Regtest)
}

fn address(index: u128) -> Address {
    Keys::from_seed(&[1; 32], Network::Regtest, 0).unwrap().address(index).unwrap()
}

fn utf8(text: &str) -> Vec<u8> {
    text.into()
}

#[test]
fn files_are_read_as_people_save_them() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = [("café", 0), ("books, used", 1)]
        .map(|(name, index)| (name.to_owned(), to_label(&address(index).to_string()).unwrap()));
    for text in [
        "café,@0\n\"books, used\",@1",
        "\u{feff}Name;Address\r\n\r\nCAFE\u{301};@0\r\n;\r\nBooks,  used;@U\r\n\u{1a}",
        "sep=;\ncafé;@0\nbooks, used;@1\n",
        "Our shops\r\rcafé\t@0\rbooks, used\tzcash:@1\r",
        "name,address,note\ncafé,@0,\"two\nlines\"\n\"books, used\",@1",
        "Our shops,,\nid,Zcash address,user_name\n1,@0,café\n# closed on Mondays\n2,@1,\"books, used\"\n",
        "@0 | café\n@1 | books, used\n@0 | Café\n",
        "Name, UA\n\"café\", \"@0\",\nName, UA\n\"books, used\", @1,\n",
        r#"[{"name": "café", "address": "@0"}, {"Address": "@1", "Name": "books, used", "id": 2}]"#,
        r#"{"version": 1, "contacts": [["caf\u00e9", "@0"], ["books, used", "@1"]]}"#,
        r#"{"name": "Shops", "addresses": [["café", "@0"], ["books, used", "@1"]]}"#,
        r#"[["café", "@0"], ["books, used", "@1"]]"#,
        "{\"name\": \"café\", \"address\": \"@0\"}\n\n{\"name\": \"books, used\", \"address\": \"@1\"}\n",
        "\u{feff}{\"café\": \"@0\",\r\n \"books, used\": \"@1\"}",
    ] {
        for encode in [utf8, utf16] {
            let text = format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
            let import =
                import("names", &text, encode).unwrap_or_else(|error| panic!("{text}: {error}"));
            let entries = import.entries.into_iter().map(|entry| (entry.name, entry.label));
            assert!(entries.eq(expected.clone()), "{text}");
        }
    }
    let names = |name, text| import(name, text, utf8).unwrap().entries.into_iter().map(|x| x.name);
    assert!(names("a.json", r#"{"name": "@0", "address": "@1"}"#).eq(["name", "address"]));
    assert!(names("a.csv", "@0, \"a \"\"b\"\"\"\n@1,\"#1\"").eq(["a \"b\"", "#1"]));
    assert!(names("a.csv", "[wallet],@0\nt1 shop,@1").eq(["[wallet]", "t1 shop"]));
}

#[test]
fn bad_rows_are_reported_by_line() {
    for (text, causes) in [
        (
            "a,@0\n\n\nb,@1x\r\n,@0\nc\nd,@T\nA,@1",
            &[
                "5 rows are bad",
                "line 4: the address has a bad checksum",
                "line 5: the name is empty",
                "line 6: there is no address",
                "line 7: wrong network",
                "line 8: line 1 has the same name",
            ][..],
        ),
        ("a,oops\nb,@0", &["line 1: this has no Zcash address"]),
        ("a,\nb,@0", &["line 1: this has no Zcash address"]),
        ("Nom;Adresse\nb;@0", &["line 1: ", "call one column name and one address"]),
        ("name,name,address\na,b,@0", &["line 1: ", "call one column name"]),
        ("@0\nname,address\nb,@1", &["line 1: there is no address"]),
        ("name,address\na,oops\nb,@0", &["line 2: this is not a Zcash address"]),
        ("a,@0\nb,c,@1", &["line 2: there are too many columns"]),
        ("a,@0\n\"b,@0\nc\",@1", &["line 2: a quote is not closed"]),
        ("a;@0\nb,@1\nc,@1", &["line 2: there is no address", "line 3: "]),
        ("a,address to follow\nb,@0", &["line 1: this has no Zcash address"]),
        ("a,@0\n\"#1,@1\nb,@1", &["line 2: a quote is not closed"]),
        ("name,address,\"note\na,@0,x\nb,@1,\"hi\"\nc,@1", &["line 1: a quote is not closed"]),
        ("a,@0\n# b,@1", &["line 2: this starts with #"]),
        ("\"Best\" Pizza\t@0", &["line 1: the name goes on"]),
        ("address,name,\n@0,Books, used", &["line 2: there are too many columns"]),
        (r#"{"name": "a", "address": "@0", "more": [["b", "@1"]]}"#, &["several addresses"]),
        (r#"{"shops": [["a", "@0"]], "people": {"b": "@1"}}"#, &["must be a string"]),
        ("[\"a\", \"@0\"]\n\"b,@1\"", &["line 2: this has no name and address"]),
        ("{\"Zcash Club\": \"@0\",\n\"a\": \"soon\"}", &["line 2: this is not a Zcash address"]),
        (r#"{"name": "Shops", "a": "@0", "Wallet repair": "@1"}"#, &["not a Zcash address"]),
        (r#"[{"name": "a", "address": "@0", "more": [["b", "@1"]]}]"#, &["several addresses"]),
        (r#"[{"name": "a", "name": "b", "address": "@0"}]"#, &["no name and address"]),
        ("first,last,address\na,b,@0", &["line 1: this has no Zcash address"]),
        (
            "[\n{\"name\": \"a\"},\n\n{\"name\": null, \"address\": \"@0\"},\n7]",
            &[
                "line 2: this has no name and address",
                "line 4: this has no name and address",
                "line 5: this has no name",
            ],
        ),
        ("{\"a\": \"@0\",\n\"a\": \"@1\"}", &["line 2: line 1 has the same name"]),
        ("[[\"a\", \"@0\"],\n]", &["this is not JSON", "line 2"]),
        ("name,address\n\n", &["no entries"]),
        ("[]", &["no entries"]),
        (r#"{"a": "soon", "b": "@0", "c": []}"#, &["2 rows are bad", "must be a string"]),
        (&"a,b\n".repeat(150), &["over 100 rows", "line 100:"]),
    ] {
        let error = import("names", text, utf8).err().unwrap().to_string();
        assert!(causes.iter().all(|cause| error.contains(cause)), "{text}: {error}");
    }
    let latin1 = |text: &str| text.chars().map(|character| character as u8).collect();
    let error = import("names.csv", "a,@0\ncafé,@1", latin1).err().unwrap().to_string();
    assert!(error.contains("line 2 is not UTF-8"), "{error}");
}

#[test]
fn skipped_lines_are_told_and_counted_across_the_whole_file() {
    let comments = "# a comment\r\n".repeat(20_000);
    let text = format!("Shops\r\n\r\nname,address\r\na,@0\r\n{comments}b,@1");
    let read = import("names.csv", &text, utf8).unwrap();
    assert!(read.skipped.into_iter().eq([1, 3].into_iter().chain(5..20_005)));
    assert_eq!(read.entries.len(), 2);
    let text = "{\n\"version\": 1,\n\"all\": [[\"a\", \"@0\"]],\n\"by\": {\"us\": true}\n}";
    assert_eq!(import("names.json", text, utf8).unwrap().skipped, [2, 4]);
}

#[test]
fn an_endless_file_is_refused() {
    use std::{io::Write, os::fd::AsRawFd};

    for repeated in ["a,b\n", "a", "\0", "[", "{}\n"] {
        let (reader, mut writer) = std::io::pipe().unwrap();
        let writing = std::thread::spawn(move || {
            let part = repeated.repeat(1000);
            (0..).take_while(|_| writer.write_all(part.as_bytes()).is_ok()).count() * part.len()
        });
        let path = format!("/dev/fd/{}", reader.as_raw_fd());
        let error = read(Path::new(&path), Network::Regtest).err().unwrap().to_string();
        drop(reader);
        assert!(error.contains("have no Zcash address"), "{repeated}: {error}");
        assert!(writing.join().unwrap() < 2 << 20, "{repeated}");
    }
}
