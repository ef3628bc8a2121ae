package heddle.yarn;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.security.auth.module.UnixSystem;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.concurrent.TimeUnit;
import jdk.net.ExtendedSocketOptions;
import org.apache.hadoop.io.IOUtils;

/** A connection on which nothing waits past a deadline. A frame is a length and then JSON. */
final class Channel implements Closeable {
  static final ObjectMapper JSON =
      new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  /** The JDK copies all that it is handed into a buffer that it keeps, so it is handed little. */
  private static final int PIECE = 256 << 10;

  private final SocketChannel socket;
  private Selector selector;

  Channel(Path path) throws IOException {
    socket = SocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      selector = Selector.open();
      socket.configureBlocking(false);
      if (!socket.connect(UnixDomainSocketAddress.of(path))) {
        throw new IOException("it is not accepting connections");
      }
      UserPrincipal peer = socket.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
      String self = Long.toString(new UnixSystem().getUid());
      if (!peer.equals(
          path.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(self))) {
        throw new IOException("it belongs to another account, " + peer.getName());
      }
    } catch (IOException | RuntimeException failure) {
      close();
      throw new IOException("cannot use " + path + ": " + failure.getMessage(), failure);
    }
  }

  /** The deadline is on the clock of {@link System#nanoTime}. */
  <T> T call(Object message, Class<T> answer, long deadline) throws IOException {
    byte[] out = JSON.writeValueAsBytes(message);
    if (out.length > Wire.MAX_UPDATE_BYTES) {
      throw new IOException("an update of " + out.length + " bytes is over the limit");
    }
    transfer(ByteBuffer.allocate(4).putInt(out.length).array(), SelectionKey.OP_WRITE, deadline);
    transfer(out, SelectionKey.OP_WRITE, deadline);
    int length = ByteBuffer.wrap(transfer(new byte[4], SelectionKey.OP_READ, deadline)).getInt();
    if (length < 0 || length > Wire.MAX_ANSWER_BYTES) {
      throw new IOException("its answer is over the limit on size");
    }
    return JSON.readValue(transfer(new byte[length], SelectionKey.OP_READ, deadline), answer);
  }

  private byte[] transfer(byte[] bytes, int direction, long deadline) throws IOException {
    for (int done = 0; done < bytes.length; ) {
      long millisLeft = TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime());
      if (millisLeft <= 0 || Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("it did not answer in time");
      }
      ByteBuffer piece = ByteBuffer.wrap(bytes, done, Math.min(PIECE, bytes.length - done));
      int moved = direction == SelectionKey.OP_READ ? socket.read(piece) : socket.write(piece);
      if (moved < 0) {
        throw new EOFException("it closed the connection");
      } else if (moved == 0) {
        socket.register(selector, direction);
        selector.select(ready -> {}, millisLeft);
      }
      done += moved;
    }
    return bytes;
  }

  @Override
  public void close() {
    IOUtils.cleanupWithLogger(null, selector, socket);
  }
}
