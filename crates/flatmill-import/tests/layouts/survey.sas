* Don't edit this part;
filename raw "survey.dat";
proc format;
  invalue gone '-9' = . '-8' = .a other = (|2.|);
  value sex 1 = "Male" 2 = "Female";
run;
data survey;
  infile raw lrecl=40 pad missover obs=10;
  length area $ 3;
  input area 1-3 /* a code; not a number */ weight 4-9 .2
        @10 age gone. +1 (q1-q2) ($1.)
        @15 odd percent4.;
  label weight = "Person's weight";
  if age > 90 then age = 90;
run;
