//! Serving the receiver's connections.

use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::SystemTime;

use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::answer::AnswerBody;
use super::{Arrival, Recorder};
use crate::wait::FIRST_PAUSE;

pub(super) async fn accept(listener: TcpListener, recorder: Arc<Recorder>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(serve(stream, recorder.clone()))),
            Err(_) => tokio::time::sleep(FIRST_PAUSE).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn serve(stream: TcpStream, recorder: Arc<Recorder>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    // hyper owns the stream, and a reset needs an option set on the socket before it closes.
    let socket = stream.as_fd().try_clone_to_owned()?;
    let reset = Arc::new(Notify::new());
    let service = service_fn(|request| respond(request, recorder.clone(), reset.clone()));
    let server = auto::Builder::new(TokioExecutor::new());
    tokio::select! {
        _ = server.serve_connection(TokioIo::new(stream), service) => Ok(()),
        () = reset.notified() => TcpStream::from_std(socket.into())?.set_zero_linger(),
    }
}

async fn respond(
    request: Request<Incoming>,
    recorder: Arc<Recorder>,
    reset: Arc<Notify>,
) -> hyper::Result<Response<AnswerBody>> {
    let time = SystemTime::now();
    let (head, body) = request.into_parts();
    let mut arrival = Arrival {
        index: 0,
        time,
        method: head.method,
        version: head.version,
        path: head.uri.path().to_owned(),
        query: head.uri.query().unwrap_or_default().to_owned(),
        headers: head.headers,
        body: body.collect().await?.to_bytes(),
    };
    let answer = {
        // The script is locked first: whoever sees this arrival and then replaces the script cannot change its answer.
        let script = recorder.script.read();
        let mut arrivals = recorder.arrivals.lock();
        arrival.index = arrivals.len();
        let arrival = Arc::new(arrival);
        arrivals.push(arrival.clone());
        drop(arrivals);
        script(&arrival)
    };
    match answer.give().await {
        Some(response) => Ok(response),
        None => {
            reset.notify_one();
            std::future::pending().await
        }
    }
}
