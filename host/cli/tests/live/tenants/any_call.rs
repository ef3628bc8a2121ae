//! Makes any call of the API by its name, with its messages in JSON.

use std::sync::LazyLock;

use heddle_api::Connection;
use prost::Message;
use prost::bytes::{Buf, BufMut};
use prost_reflect::{DescriptorPool, DynamicMessage, MethodDescriptor};
use serde_json::{Value, json};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::{Request, Status};

use crate::support::block_on;

static API: LazyLock<DescriptorPool> = LazyLock::new(|| DescriptorPool::decode(heddle_api::DESCRIPTORS).unwrap());

pub fn path(method: &MethodDescriptor) -> String {
    format!("/{}/{}", method.parent_service().full_name(), method.name())
}

pub fn methods() -> impl Iterator<Item = MethodDescriptor> {
    API.services().flat_map(|service| service.methods().collect::<Vec<_>>())
}

/// Every kind of call looks the same on the wire: here one message goes, and any number come back.
pub fn call(connection: &Connection, name: &str, message: &Value) -> Result<Vec<Value>, Status> {
    let method = methods().find(|method| path(method) == format!("/heddle.v1.{name}")).unwrap();
    let message = DynamicMessage::deserialize(method.input(), message).unwrap().encode_to_vec();
    block_on(async {
        let (mut client, mut answers) = (tonic::client::Grpc::new(connection.clone()), Vec::new());
        client.ready().await.unwrap();
        let stream = client.server_streaming(Request::new(message), path(&method).parse().unwrap(), Bytes).await?;
        let mut stream = stream.into_inner();
        while let Some(bytes) = stream.message().await? {
            answers.push(json!(DynamicMessage::decode(method.output(), &*bytes).unwrap()));
        }
        Ok(answers)
    })
}

/// Passes messages on as they are.
struct Bytes;

impl Codec for Bytes {
    type Encode = Vec<u8>;
    type Decode = Vec<u8>;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Bytes {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, message: Vec<u8>, out: &mut EncodeBuf) -> Result<(), Status> {
        out.put_slice(&message);
        Ok(())
    }
}

impl Decoder for Bytes {
    type Item = Vec<u8>;
    type Error = Status;

    fn decode(&mut self, input: &mut DecodeBuf) -> Result<Option<Vec<u8>>, Status> {
        Ok(Some(input.copy_to_bytes(input.remaining()).into()))
    }
}
