// Draws the trade-off. Names reach the page as text alone, and never as markup.
(async () => {
  const read = (id) => document.getElementById(id).textContent;
  const { marks, colours, costs, accuracy } = JSON.parse(read("marks"));
  const packed = Uint8Array.from(atob(read("packed-plotly")), (character) => character.charCodeAt(0));
  const script = document.createElement("script");
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  script.textContent = await new Response(unpacked).text();
  document.head.append(script);

  const roles = {
    baseline: { symbol: "x", size: 14, color: "white", line: { width: 1.5, color: "black" } },
    "simple rule": { symbol: "diamond-open", size: 18, color: "black", line: { width: 1.5 } },
    recommended: { symbol: "star", size: 20, color: "#F0E442", line: { width: 1, color: "black" } },
  };
  const plot = document.getElementById("chart");
  const costMenu = document.getElementById("cost");

  function showShipKey(mark) {
    for (const name of document.querySelectorAll(".pointed")) name.textContent = mark.name;
    document.getElementById("shipped").textContent = mark.config;
    document.getElementById("can-ship").hidden = !mark.config;
    document.getElementById("cannot-ship").hidden = Boolean(mark.config);
  }

  function draw() {
    const trace = (name, traceMarks, marker) => ({
      type: "scatter",
      mode: "markers",
      name,
      marker,
      x: traceMarks.map((mark) => mark[costMenu.value]),
      y: traceMarks.map((mark) => mark.ndcg),
      text: traceMarks.map((mark) => mark.name.replace(", on ", "<br>on ")),
      customdata: traceMarks,
      hovertemplate: "%{text}<br>%{y:.3f} at %{x:.3f}<extra></extra>",
    });
    const traces = [...new Set(marks.map((mark) => mark.series))].map((series) =>
      trace(series, marks.filter((mark) => mark.series === series), {
        size: 9,
        color: colours[series],
        symbol: series.includes(" + ") ? "circle-open" : "circle",
      }),
    );
    for (const [role, marker] of Object.entries(roles)) {
      traces.push(trace(role, marks.filter((mark) => mark.roles.includes(role)), marker));
    }
    const layout = {
      xaxis: { title: { text: costs[costMenu.value] } },
      yaxis: { title: { text: accuracy } },
      legend: { orientation: "h", y: -0.2 },
      margin: { t: 10, r: 10, l: 60 },
      hovermode: "closest",
    };
    return Plotly.react(plot, traces, layout, { responsive: true, displayModeBar: false });
  }

  for (const [cost, label] of Object.entries(costs)) costMenu.add(new Option(label, cost));
  costMenu.addEventListener("change", draw);
  await draw();
  for (const event of ["plotly_hover", "plotly_click"]) {
    plot.on(event, ({ points }) => showShipKey(points[0].customdata));
  }
  showShipKey(marks.find((mark) => mark.roles.includes("recommended")) ?? marks[0]);
})();
