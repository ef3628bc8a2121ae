package heddle.yarn;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.yarn.api.records.ContainerId;

/** The other end of the socket, which keeps what it hears and answers as a test says. */
final class FakeHeddle implements AutoCloseable {
  static final Wire.Answer NOTHING = new Wire.Answer(null, List.of(), List.of());

  /** Returns an answer, or bytes to send as they are. */
  interface Script {
    Object answer(Wire.Update update) throws Exception;
  }

  final List<Wire.Update> updates = new CopyOnWriteArrayList<>();
  final AtomicInteger opened = new AtomicInteger();
  final AtomicInteger closed = new AtomicInteger();
  volatile Script script = update -> NOTHING;
  volatile int version = Wire.VERSION;

  private final ServerSocketChannel listener;
  private final Thread thread = new Thread(this::serve);

  FakeHeddle(Path socket) throws IOException {
    Files.deleteIfExists(socket);
    listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    listener.bind(UnixDomainSocketAddress.of(socket));
    thread.start();
  }

  /** Every word on one container, in order. */
  List<Wire.Container> heardOf(ContainerId id) {
    return updates.stream()
        .flatMap(update -> update.containers().stream())
        .filter(container -> container.id().equals(id.toString()))
        .toList();
  }

  private void serve() {
    while (listener.isOpen()) {
      try (SocketChannel socket = listener.accept()) {
        opened.incrementAndGet();
        DataInputStream in = new DataInputStream(Channels.newInputStream(socket));
        DataOutputStream out = new DataOutputStream(Channels.newOutputStream(socket));
        in.readNBytes(in.readInt());
        write(out, new Wire.Welcome(version));
        while (true) {
          Wire.Update update =
              Channel.JSON.readValue(in.readNBytes(in.readInt()), Wire.Update.class);
          updates.add(update);
          write(out, script.answer(update));
        }
      } catch (Exception ended) {
        closed.incrementAndGet();
      }
    }
  }

  private static void write(DataOutputStream out, Object message) throws IOException {
    if (message instanceof byte[] raw) {
      out.write(raw);
    } else {
      byte[] json = Channel.JSON.writeValueAsBytes(message);
      out.writeInt(json.length);
      out.write(json);
    }
  }

  /** As a kill would, this leaves the socket's file behind. */
  @Override
  public void close() throws IOException {
    listener.close();
    thread.interrupt();
  }
}
