use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, DynamicMessage, SerializeOptions};

static POOL: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(crate::DESCRIPTORS).expect("the build script wrote valid descriptors"));

/// With the `.proto` file's field names, numbers as numbers, and fields at their defaults too.
pub fn to_json<M: prost::Name>(message: &M) -> serde_json::Value {
    let descriptor = POOL.get_message_by_name(&M::full_name()).expect("every message has a descriptor");
    let message = DynamicMessage::decode(descriptor, &*message.encode_to_vec()).expect("a message fits its descriptor");
    let options =
        SerializeOptions::new().use_proto_field_name(true).stringify_64_bit_integers(false).skip_default_fields(false);
    let mut json = message.serialize_with_options(serde_json::value::Serializer, &options).unwrap_or_default();
    // Maps come out in hash order.
    json.sort_all_objects();
    json
}
