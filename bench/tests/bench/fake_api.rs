//! A model's API on loopback that answers from a script and keeps what it was sent.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub enum Response {
    Ok(Value),
    /// A status, a header line and a body.
    Error(u16, &'static str, Value),
    HangUp,
}

pub struct FakeApi {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl FakeApi {
    /// `respond` is given the number of earlier requests.
    pub fn start(respond: impl Fn(usize, &Request) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = Arc::clone(&api.requests);
        thread::spawn(move || {
            for (index, stream) in listener.incoming().enumerate() {
                let mut stream = stream.unwrap();
                let request = read_request(&stream);
                requests.lock().unwrap().push(request.clone());
                let (status, header, body) = match respond(index, &request) {
                    Response::Ok(body) => (200, "request-id: 1", body.to_string()),
                    Response::Error(status, header, body) => (status, header, body.to_string()),
                    Response::HangUp => continue,
                };
                let head = format!("HTTP/1.1 {status} X\r\n{header}\r\nconnection: close\r\n");
                write!(stream, "{head}content-length: {}\r\n\r\n{body}", body.len()).unwrap();
            }
        });
        api
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let fields = head[1..].iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let body = serde_json::from_reader(reader.take(headers["content-length"].parse().unwrap())).unwrap();
    Request { path: head[0].split(' ').nth(1).unwrap().to_owned(), headers, body }
}
