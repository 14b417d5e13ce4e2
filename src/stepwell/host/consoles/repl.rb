# Runs at the prompt of irb, pry or a Rails console, and takes its place: what it prints for an error would be too hard
# to tell from a step's own output. `scope` is the console's binding.
require "ripper"

lambda do |mark, scope|
  # The line that started this does not belong in the person's history.
  Reline::HISTORY.pop if defined?(Reline::HISTORY) && Reline::HISTORY.last.to_s.include?(mark)
  status, code = "ok", ""
  loop do
    begin
      STDOUT.print "<#{mark} #{status}>"
      STDOUT.flush
      code += (STDIN.gets || Kernel.exit).strip
      status = "more"
      next unless code.end_with?(".")
      source = code.chop.unpack("m")[0].force_encoding("UTF-8")
      # Nothing runs unless all of it is Ruby. Then each expression shows its value, as it would by hand.
      RubyVM::InstructionSequence.compile(source, "(step)") unless Ripper.sexp(source)
      lines, part = source.lines, ""
      while (line = lines.shift)
        part += line
        following = lines.find { |each| each !~ /^\s*(#|$)/ }
        next if following && (following =~ /^\s*&?\./ || part =~ /\\\n\z/ || !Ripper.sexp(part))
        if part =~ /^\s*[^#\s]/
          value = scope.eval(part, "(step)")
          STDOUT.puts "=> #{value.inspect}" unless part =~ /;\s*\z/
        end
        part = ""
      end
      status, code = "ok", ""
    rescue SystemExit
      raise
    rescue Exception => error
      status, code = "failed", ""
      STDOUT.puts "#{error.class}: #{error.message}"
      STDOUT.puts((error.backtrace || []).take_while { |frame| frame !~ /^\((step|eval|irb|pry)/ }.first(5).map { |frame| "\tfrom #{frame}" })
    end
  end
end
