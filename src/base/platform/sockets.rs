//! A socket that is named by a path, which only Unix has.

use std::io;

#[cfg(unix)]
pub(crate) fn connect(path: &str) -> io::Result<mio::net::UnixStream> {
    mio::net::UnixStream::connect(path)
}

#[cfg(not(unix))]
pub(crate) fn connect(path: &str) -> io::Result<mio::net::TcpStream> {
    Err(io::Error::new(io::ErrorKind::Unsupported, format!("{path} is a Unix socket: give a host's name")))
}
