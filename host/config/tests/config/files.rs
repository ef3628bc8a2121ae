use std::fs;
use std::path::Path;

use heddle_config::{Config, Properties};
use tempfile::TempDir;

use crate::CS;

fn xml(body: &str) -> String {
    format!(r#"<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{body}</configuration>"#)
}

fn folder(files: &[(&str, String)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// The keys under `prefix`, as `key=value` separated by `;`.
fn shown(properties: &Properties, prefix: &str) -> String {
    properties.with_prefix(prefix).iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(";")
}

fn load(mut properties: Properties, bytes: impl AsRef<[u8]>) -> Result<Properties, String> {
    properties.load_bytes(Path::new("file"), bytes.as_ref()).map(|()| properties).map_err(|refusal| refusal.to_string())
}

#[test]
fn every_form_gives_the_same_keys() {
    let map = r#"{"@root.queues": "a", "@root.a.capacity": 100, "@root.a.acl_submit_applications": " staff"}"#;
    let forms = [
        xml(r#"<property name="@root.queues" value="a"/>
            <property><name> @root.a.capacity </name><value>1<!-- all of it -->00</value></property>
            <property><value><![CDATA[ staff]]></value><name>@root.a.acl_submit_applications</name></property>"#),
        "# queues\r\n  @root.queues = a\r\n@root.a.capacity=1\\\r\n  00 \r\n@root.a.acl_submit_applications= staff"
            .into(),
        map.into(),
        format!(r#"{{"items": [{{"type": "capacity-scheduler", "properties": {map}}}]}}"#),
        format!(r#"{{"configurations": [{{"capacity-scheduler": {{"properties": {map}}}}}]}}"#),
        format!(
            r#"[{{"Classification": "capacity-scheduler", "Properties": {map}}},
                {{"Classification": "spark-defaults", "Properties": {{"@root.queues": "other"}}}}]"#
        ),
        r#"{"property": [{"name": "@root.queues", "value": "a"}, {"name": "@root.a.capacity", "value": "100"},
            {"name": "@root.a.acl_submit_applications", "value": " staff"}]}"#
            .into(),
        format!(
            "Name: !Ref Stack\nConfigurations:\n- Classification: capacity-scheduler\n  ConfigurationProperties: {map}"
        ),
    ];
    for form in forms.map(|form| form.replace('@', CS)) {
        let utf16: Vec<_> = format!("\u{feff}{form}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [form.clone().into_bytes(), format!("\u{feff}{form}").into_bytes(), utf16] {
            let found = shown(&load(Properties::default(), bytes).unwrap(), CS);
            assert_eq!(found, "root.a.acl_submit_applications= staff;root.a.capacity=100;root.queues=a", "{form}");
        }
    }
}

#[test]
fn a_file_of_rules_turns_json_rules_on() {
    let properties =
        load(Properties::default(), r#"{"rules": [{"type": "user", "matches": "*", "policy": "reject"}]}"#);
    let placed = Config::new(&properties.unwrap()).unwrap().place(&crate::app("ann", "default"), &[]);
    assert_eq!(placed.unwrap_err().to_string(), "mapping rule 1 rejects it");
}

#[test]
fn the_last_value_wins_unless_an_earlier_one_is_final_or_it_is_empty() {
    let set = |key, value, is_final| format!(r#"<property name="p.{key}" value="{value}" final="{is_final}"/>"#);
    let folder = folder(&[
        (
            "yarn-site.xml",
            xml(&[set("a", "1", true), set("b", "1", false), set("c", "1", false), set("d", "1", true)].concat()),
        ),
        ("capacity-scheduler.xml", xml(&[set("a", "2", false), set("b", "2", false), set("c", "", false)].concat())),
        ("hdfs-site.xml", "not read".into()),
    ]);
    let mut properties = Properties::default();
    properties.load(folder.path()).unwrap();
    properties.set("p.d", "3", "--set");
    assert_eq!(shown(&properties, "p."), "a=1;b=2;c=1;d=3");
    assert!(Config::new(&properties).unwrap().warnings[0].cause.contains("it is final at"));
    assert_eq!(properties.unclaimed("--set"), ["p.d"]);
}

#[test]
fn variables_expand_as_in_hadoop() {
    let text = "n=1\nv1=one\np.a=${v${n}}+${n}\np.b=${nope}${n}\np.c=x${p.c}\np.d=${env.CARGO_PKG_NAME:-hidden}";
    assert_eq!(
        shown(&load(Properties::default(), text).unwrap(), "p."),
        "a=one+1;b=${nope}${n};c=x${p.c};d=heddle-config"
    );
    assert_eq!(shown(&load(Properties::confined(), text).unwrap(), "p.d"), "=hidden");
    let circle = load(Properties::default(), format!("a=${{b}}\nb=${{a}}\n{CS}root.queues=${{a}}")).unwrap();
    assert!(Config::new(&circle).unwrap_err().to_string().contains("refer to each other"));
}

#[test]
fn only_local_files_are_included() {
    let include = |href: &str| xml(&format!(r#"<xi:include href="{href}"/>"#));
    let fallback = |href, key| {
        format!(
            r#"<xi:include href="{href}"><xi:fallback><property name="{key}" value="f"/></xi:fallback></xi:include>"#
        )
    };
    let folder = folder(&[
        ("main.xml", xml(&(fallback("part.xml", "p.a") + &fallback("absent.xml", "p.b")))),
        ("part.xml", xml(r#"<property name="p.a" value="1"/>"#)),
        ("loop.xml", include("loop.xml")),
        ("lost.xml", include("absent.xml")),
        ("remote.xml", include("http://localhost/part.xml")),
    ]);
    let read = |mut properties: Properties, name| {
        properties
            .load(&folder.path().join(name))
            .map_or_else(|refusal| refusal.to_string(), |()| shown(&properties, "p."))
    };
    assert_eq!(read(Properties::default(), "main.xml"), "a=1;b=f");
    assert!(read(Properties::confined(), "main.xml").contains("must be whole"));
    for (name, cause) in
        [("loop.xml", "include itself"), ("lost.xml", "no such file"), ("remote.xml", "only local files")]
    {
        assert!(read(Properties::default(), name).contains(cause), "{name}");
    }
}

#[test]
fn entities_expand_within_a_limit() {
    let with = |entity: &str, uses| {
        let body = xml(&format!(r#"<property name="p.a" value="{}"/>"#, "&e;".repeat(uses)));
        load(Properties::default(), format!(r#"<!DOCTYPE configuration [<!ENTITY e "{entity}">]>{body}"#))
    };
    assert_eq!(shown(&with("ab", 2).unwrap(), "p."), "a=abab");
    assert!(with(&"x".repeat(100_000), 100_000).unwrap_err().contains("entities could add more than 64 MiB"));
}

#[test]
fn deep_nesting_does_not_exhaust_the_stack() {
    assert!(load(Properties::default(), xml(&("<a>".repeat(100_000) + &"</a>".repeat(100_000)))).is_ok());
    assert!(load(Properties::default(), "[".repeat(100_000)).is_err());
    assert!(load(Properties::default(), format!("a: {}", "[".repeat(100_000))).is_err());
}
